// Bilinear resizing that averages over all the pixels it covers, so that shrinking does not alias.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "lockstep/data/picture.hpp"

namespace lockstep {

namespace detail {

/// The run of source pixels that make one resized pixel, along one axis.
struct ResizeTaps {
  Index first = 0;
  std::vector<float> weights;
};

/// A triangle around each new pixel's centre, as wide as the larger of an old and a new pixel on each side.
inline std::vector<ResizeTaps> resize_taps(int from, int to) {
  const double step = static_cast<double>(from) / to;
  const double reach = std::max(step, 1.0);
  std::vector<ResizeTaps> all(to_size(to));
  for (Index i = 0; i < to; ++i) {
    ResizeTaps& taps = all[to_size(i)];
    const double centre = (static_cast<double>(i) + 0.5) * step - 0.5;
    taps.first = std::max<Index>(0, std::llround(std::floor(centre - reach)) + 1);
    float sum = 0;
    for (Index at = taps.first; at < from && static_cast<double>(at) < centre + reach; ++at) {
      sum += taps.weights.emplace_back(static_cast<float>(reach - std::abs(static_cast<double>(at) - centre)));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

/// `sums[i] += weight * bytes[i]`. Runs of a fixed length let compilers vectorise it at -O2.
inline void add_weighted(float* __restrict sums, const std::uint8_t* __restrict bytes, Index count, float weight) {
  constexpr Index run = 32;
  Index done = 0;
  for (; done + run <= count; done += run) {
    for (Index i = 0; i < run; ++i) sums[done + i] += weight * static_cast<float>(bytes[done + i]);
  }
  for (; done < count; ++done) sums[done] += weight * static_cast<float>(bytes[done]);
}

}  // namespace detail

inline Picture resize(PictureView picture, PictureSize size) {
  const auto columns = detail::resize_taps(picture.size.width, size.width);
  Picture resized{size};
  std::uint8_t* out = resized.rgb.data();
  std::vector<float> row(detail::to_size(picture.size.row_bytes()));
  for (const auto& rows : detail::resize_taps(picture.size.height, size.height)) {
    std::fill(row.begin(), row.end(), 0.5F);  // the half that makes truncation round
    Index y = rows.first;
    for (const float weight : rows.weights) {
      detail::add_weighted(row.data(), picture.row(y++), picture.size.row_bytes(), weight);
    }
    for (const auto& taps : columns) {
      const float* pixel = row.data() + 3 * taps.first;
      float red = 0, green = 0, blue = 0;
      for (const float weight : taps.weights) {
        red += weight * *pixel++;
        green += weight * *pixel++;
        blue += weight * *pixel++;
      }
      *out++ = static_cast<std::uint8_t>(red);
      *out++ = static_cast<std::uint8_t>(green);
      *out++ = static_cast<std::uint8_t>(blue);
    }
  }
  return resized;
}

}  // namespace lockstep
