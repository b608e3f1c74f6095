// From rows of luma and chroma to packed RGB.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "lockstep/media/byte_plane.hpp"

namespace lockstep {

/// The shares of red and of blue in luma.
struct LumaWeights {
  float red, blue;
};
inline constexpr LumaWeights bt601{0.299F, 0.114F}, bt709{0.2126F, 0.0722F};

namespace detail {

/// Y'CbCr to R'G'B', for samples on the scale of a byte.
struct ColourMatrix {
  float black;  // the luma that stands for 0
  float luma, red_cr, green_cb, green_cr, blue_cb;

  ColourMatrix(LumaWeights weights, bool is_full_range) {
    const auto [red, blue] = weights;
    const float chroma = is_full_range ? 1 : 255.0F / 224;
    black = is_full_range ? 0 : 16;
    luma = is_full_range ? 1 : 255.0F / 219;
    red_cr = 2 * (1 - red) * chroma;
    blue_cb = 2 * (1 - blue) * chroma;
    green_cr = -red_cr * red / (1 - red - blue);
    green_cb = -blue_cb * blue / (1 - red - blue);
  }
};

template <class Sample>
using PlaneRows = std::array<const Sample*, 3>;

/// Rows are converted in runs of this many pixels, and must be padded to a whole run.
inline constexpr Index colour_run = BytePlane::tile;

/// In 16-bit fixed point with 5 bits after the point, which compilers vectorise at -O2 and all machines round alike.
class ByteConverter {
 public:
  explicit ByteConverter(const ColourMatrix& matrix)
      : black_(static_cast<std::int16_t>(matrix.black)),
        luma_(fixed(matrix.luma)),
        red_cr_(fixed(matrix.red_cr)),
        green_cb_(fixed(matrix.green_cb)),
        green_cr_(fixed(matrix.green_cr)),
        blue_cb_(fixed(matrix.blue_cb)) {}

  void convert(PlaneRows<std::uint8_t> rows, Index width, std::uint8_t* out) const {
    for (Index x = 0; x < width; x += colour_run)
      convert_run(rows[0] + x, rows[1] + x, rows[2] + x, out + 3 * x, *this);
  }

 private:
  static std::int16_t fixed(float factor) { return static_cast<std::int16_t>(std::lround(factor * 8192)); }

  static void convert_run(const std::uint8_t* __restrict y, const std::uint8_t* __restrict cb,
                          const std::uint8_t* __restrict cr, std::uint8_t* __restrict out, ByteConverter by) {
    // (sample << 8) * (factor << 13) >> 16. Luma is shifted one bit less, to fit, and doubled afterwards.
    const auto times = [](int sample, std::int16_t factor) {
      return static_cast<std::int16_t>(static_cast<std::int16_t>(sample) * factor >> 16);
    };
    const auto byte = [](int sum) {
      return static_cast<std::uint8_t>(
          std::clamp<std::int16_t>(static_cast<std::int16_t>(static_cast<std::int16_t>(sum) >> 5), 0, 255));
    };
    for (Index i = 0; i < colour_run; ++i) {
      const int grey = 2 * times((y[i] - by.black_) * 128, by.luma_) + 17;
      const int blue = (cb[i] - 128) * 256, red = (cr[i] - 128) * 256;
      out[3 * i] = byte(grey + times(red, by.red_cr_));
      out[3 * i + 1] = byte(grey + times(blue, by.green_cb_) + times(red, by.green_cr_));
      out[3 * i + 2] = byte(grey + times(blue, by.blue_cb_));
    }
  }

  std::int16_t black_, luma_, red_cr_, green_cb_, green_cr_, blue_cb_;
};

}  // namespace detail
}  // namespace lockstep
