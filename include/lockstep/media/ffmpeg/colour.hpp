// From a frame's three planes to packed RGB, by its own matrix, range and transfer curve.
#pragma once

#include <cstdint>

#include "lockstep/media/colour.hpp"
#include "lockstep/media/ffmpeg/handles.hpp"
#include "lockstep/media/ffmpeg/tone_map.hpp"
#include "lockstep/media/picture.hpp"

namespace lockstep::detail::ffmpeg {

/// Video with no tags is BT.601.
inline LumaWeights luma_weights(AVColorSpace space) {
  if (space == AVCOL_SPC_BT2020_NCL || space == AVCOL_SPC_BT2020_CL) return {0.2627F, 0.0593F};
  if (space == AVCOL_SPC_SMPTE240M) return {0.212F, 0.087F};
  return space == AVCOL_SPC_BT709 ? bt709 : bt601;
}

inline void convert_hdr_row(PlaneRows<std::uint16_t> rows, Index width, const ColourMatrix& matrix,
                            const ToneMap& tone_map, bool has_bt2020_primaries, std::uint8_t* out) {
  for (Index x = 0; x < width; ++x) {
    const auto sample = [&](std::size_t plane, float zero) {
      return (static_cast<float>(rows[plane][x]) / 256 - zero) / 255;
    };
    const float grey = sample(0, matrix.black) * matrix.luma, blue = sample(1, 128), red = sample(2, 128);
    tone_map.apply({grey + matrix.red_cr * red, grey + matrix.green_cb * blue + matrix.green_cr * red,
                    grey + matrix.blue_cb * blue},
                   has_bt2020_primaries, out + 3 * x);
  }
}

/// FFmpeg's planar RGB has green first, then blue and red.
inline void pack_gbr_row(PlaneRows<std::uint8_t> rows, Index width, std::uint8_t* out) {
  for (Index x = 0; x < width; ++x) {
    *out++ = rows[2][x];
    *out++ = rows[0][x];
    *out++ = rows[1][x];
  }
}

}  // namespace lockstep::detail::ffmpeg
