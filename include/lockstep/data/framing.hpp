// From a whole frame to a network's input: resize, crop or pad, flip and normalise.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <span>
#include <vector>

#include "lockstep/core/pixels.hpp"
#include "lockstep/core/random.hpp"
#include "lockstep/media/video_options.hpp"

namespace lockstep {

/// The size to which a video's frames are resized before a clip of `crop` is cut from them.
inline PictureSize resized_size(PictureSize size, PictureSize crop, const VideoOptions& options) {
  if (options.stretch_to != PictureSize{}) {
    return PictureSize::checked(options.stretch_to.width, options.stretch_to.height);
  }
  const double width = size.width, height = size.height;
  const double scale = options.short_side > 0 ? options.short_side / std::min(width, height)
                                              : std::max(crop.width / width, crop.height / height);
  return PictureSize::checked(std::llround(width * scale), std::llround(height * scale));
}

/// Where a clip lies in its frames. Each fraction runs from 0, the left or top, to 1.
struct Framing {
  double across = 0.5;
  double down = 0.5;
  bool flip = false;
};

/// A training sample's. It takes the draws 1 to 3.
inline Framing random_framing(const Random& random, Crop crop, bool may_flip) {
  const bool flip = may_flip && random.uniform(1) < 0.5;
  return crop == Crop::random ? Framing{random.uniform(2), random.uniform(3), flip} : Framing{.flip = flip};
}

namespace detail {

/// The pixels that a frame and a crop share along one axis, and where they start in each.
struct Overlap {
  Overlap(Index frame, Index crop, double fraction) : length(std::min(frame, crop)) {
    const Index spare = std::abs(frame - crop);
    (frame > crop ? in_frame : in_crop) =
        std::min(static_cast<Index>(fraction * static_cast<double>(spare + 1)), spare);
  }
  Index length;
  Index in_frame = 0;
  Index in_crop = 0;
};

/// Crops anything with `Channels` values a pixel, so that a picture and its mask move alike.
template <Index Channels, class T>
void crop(const T* frame, PictureSize frame_size, Index stride, PictureSize size, const Framing& framing, T padding,
          T* out) {
  const Overlap x(frame_size.width, size.width, framing.across);
  const Overlap y(frame_size.height, size.height, framing.down);
  if (x.length * y.length < size.pixels()) std::fill_n(out, size.pixels() * Channels, padding);
  for (Index row = 0; row < y.length; ++row) {
    const T* from = frame + (y.in_frame + row) * stride + Channels * x.in_frame;
    T* to = out + ((y.in_crop + row) * size.width + x.in_crop) * Channels;
    if (framing.flip) {
      for (Index i = 0; i < x.length; ++i) {
        std::memcpy(to + Channels * i, from + Channels * (x.length - 1 - i), sizeof(T) * Channels);
      }
    } else {
      std::copy_n(from, Channels * x.length, to);
    }
  }
}

/// The deviation counts as at least 1 / sqrt(count), so a flat frame is 0.
inline Affine standardise(double mean, double variance, double count) {
  const double deviation = std::sqrt(std::max(variance, 1 / count));
  return {static_cast<float>(1 / deviation), static_cast<float>(-mean / deviation)};
}

}  // namespace detail

/// Writes [height][width][3] of `size` to `out`. What the frame does not cover is black.
inline void crop_frame(PictureView frame, PictureSize size, const Framing& framing, std::uint8_t* out) {
  detail::crop<3>(frame.rgb, frame.size, frame.stride, size, framing, std::uint8_t{0}, out);
}

/// For each channel, from a fixed mean and deviation.
inline std::array<Affine, 3> fixed_affines(const Normalisation& normalisation) {
  std::array<Affine, 3> affines;
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const float deviation = normalisation.deviation[channel];
    affines[channel] = {1 / (255 * deviation), -normalisation.mean[channel] / deviation};
  }
  return affines;
}

/// Gives the bytes mean 0 and deviation 1.
inline Affine standardising_affine(std::span<const std::uint8_t> bytes) {
  Index sum = 0, squares = 0;
  for (const Index byte : bytes) {
    sum += byte;
    squares += byte * byte;
  }
  const auto count = static_cast<double>(bytes.size());
  const double mean = static_cast<double>(sum) / count;
  return detail::standardise(mean, static_cast<double>(squares) / count - mean * mean, count);
}

/// The normalisation of a clip's frames of `size`: [3], or [frames][3] if each frame has its own.
inline std::vector<Affine> clip_affines(std::span<const std::uint8_t> clip, PictureSize size,
                                        const Normalisation& normalisation) {
  if (!normalisation.per_frame) {
    const std::array<Affine, 3> fixed = fixed_affines(normalisation);
    return {fixed.begin(), fixed.end()};
  }
  std::vector<Affine> affines;
  for (const std::size_t bytes = detail::to_size(size.bytes()); !clip.empty(); clip = clip.subspan(bytes)) {
    affines.insert(affines.end(), 3, standardising_affine(clip.first(bytes)));
  }
  return affines;
}

}  // namespace lockstep
