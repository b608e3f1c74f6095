// Bilinear resizing that averages over all the pixels it covers, so that shrinking does not alias.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "lockstep/media/byte_plane.hpp"

namespace lockstep {

namespace detail {

/// Resizes along one axis: each new row is a weighted sum of neighbouring old rows.
class RowMixer {
 public:
  /// The weights are a triangle around the new row's centre, as wide on each side as the larger of an old and a new
  /// row. They are whole numbers that add up to 256, so sums fit 16 bits and flat colours stay exact.
  RowMixer(Index from, Index to) {
    const double step = static_cast<double>(from) / static_cast<double>(to), reach = std::max(step, 1.0);
    for (Index i = 0; i < to; ++i) {
      const double centre = (static_cast<double>(i) + 0.5) * step - 0.5;
      const Index first = std::max<Index>(0, std::llround(std::floor(centre - reach)) + 1);
      const Index end = std::min<Index>(from, std::llround(std::ceil(centre + reach)));
      const auto weight = [&](Index row) { return reach - std::abs(static_cast<double>(row) - centre); };
      mixes_.push_back({first, end - first});
      double total = 0, so_far = 0;
      for (Index row = first; row < end; ++row) total += weight(row);
      for (Index row = first, given = 0; row < end; given += weights_.back()) {
        so_far += weight(row++);
        weights_.push_back(static_cast<std::uint16_t>(std::llround(256 * so_far / total) - given));
      }
    }
  }

  /// `width` is at least one tile.
  void mix(const std::uint8_t* in, Index in_stride, Index width, std::uint8_t* out, Index out_stride) const {
    const std::uint16_t* weights = weights_.data();
    for (const auto [first, count] : mixes_) {
      for (Index next = 0; next < width; next += BytePlane::tile) {
        const Index x = std::min(next, width - BytePlane::tile);  // the last tile overlaps the one before
        Sums left, right;
        for (Index i = 0; i < count; ++i) {
          const std::uint8_t* bytes = in + (first + i) * in_stride + x;
          left.add(bytes, weights[i]);
          right.add(bytes + 16, weights[i]);
        }
        left.store(out + x);
        right.store(out + x + 16);
      }
      weights += count;
      out += out_stride;
    }
  }

 private:
  struct Mix {
    Index first, count;
  };

  /// Sums of 16 bytes. Two bytes share a 16-bit lane, and the low ones and the high ones are summed apart.
  struct Sums {
    using Lanes = std::uint16_t __attribute__((vector_size(16)));
    Lanes low = Lanes{} + 128, high = low;

    void add(const std::uint8_t* in, std::uint16_t weight) {
      Lanes pairs;
      std::memcpy(&pairs, in, sizeof pairs);
      low += (pairs & 0xff) * weight;
      high += (pairs >> 8) * weight;
    }
    void store(std::uint8_t* out) const {
      const Lanes pairs = low >> 8 | (high & 0xff00);
      std::memcpy(out, &pairs, sizeof pairs);
    }
  };

  std::vector<Mix> mixes_;
  std::vector<std::uint16_t> weights_;
};

/// Resizes pictures of [height][width][channels] bytes. Only whole rows vectorise well, so columns are mixed as the
/// rows of the transposed picture.
class Resizer {
 public:
  Resizer(PictureSize from, PictureSize to, Index channels)
      : channels_(channels),
        from_(from),
        row_bytes_(from.width * channels),
        down_(from.height, to.height),
        across_(from.width, to.width),
        short_(to.height, row_bytes_),
        columns_(row_bytes_, to.height),
        new_columns_(to.width * channels, to.height),
        result_(to.height, to.width * channels) {}

  /// Valid until the next call.
  const BytePlane& resize(const std::uint8_t* rows, Index stride) {
    if (row_bytes_ >= BytePlane::tile) {
      down_.mix(rows, stride, row_bytes_, short_.row(0), short_.stride());
    } else {
      BytePlane padded(from_.height, row_bytes_);
      for (Index y = 0; y < from_.height; ++y) std::copy_n(rows + y * stride, row_bytes_, padded.row(y));
      down_.mix(padded.row(0), padded.stride(), padded.stride(), short_.row(0), short_.stride());
    }
    short_.transpose_into(columns_);
    const Index pixel = channels_ * columns_.stride();  // a column of pixels, one channel after another
    across_.mix(columns_.row(0), pixel, pixel, new_columns_.row(0), pixel);
    new_columns_.transpose_into(result_);
    return result_;
  }

 private:
  Index channels_;
  PictureSize from_;
  Index row_bytes_;
  RowMixer down_, across_;
  BytePlane short_, columns_, new_columns_, result_;
};

}  // namespace detail

/// Stretches a picture to `size`, whatever its aspect ratio.
inline Picture resize(PictureView picture, PictureSize size) {
  detail::Resizer resizer(picture.size, size, 3);
  const detail::BytePlane& rows = resizer.resize(picture.rgb, picture.stride);
  Picture resized{size};
  PictureView{rows.row(0), size, rows.stride()}.copy_to(resized.row(0));
  return resized;
}

}  // namespace lockstep
