// Brightness and contrast. They are part of an image's normalisation, so they cost no pass and never clip.
#pragma once

#include <array>
#include <span>

#include "lockstep/data/framing.hpp"

namespace lockstep {

/// A channel's value becomes `mean + contrast * (value - mean) + brightness`, with white at 1.
struct Lighting {
  double brightness = 0;
  double contrast = 1;
};

/// For each channel of the RGB bytes: the lighting, and then the normalisation.
inline std::array<Affine, 3> picture_affines(std::span<const std::uint8_t> rgb, const Normalisation& normalisation,
                                             const Lighting& lighting = {}) {
  std::array<Index, 3> sums{}, squares{};
  for (std::size_t pixel = 0; pixel < rgb.size(); pixel += 3) {
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const Index level = rgb[pixel + channel];
      sums[channel] += level;
      squares[channel] += level * level;
    }
  }
  const double count = static_cast<double>(rgb.size()), contrast = lighting.contrast;
  std::array<double, 3> shifts{};
  double lit_mean = 0, lit_squares = 0;  // over all three channels
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const double mean = 3 * static_cast<double>(sums[channel]) / count;
    const double variance = 3 * static_cast<double>(squares[channel]) / count - mean * mean;
    const double lit = mean + 255 * lighting.brightness;
    shifts[channel] = lit - contrast * mean;
    lit_mean += lit / 3;
    lit_squares += (contrast * contrast * variance + lit * lit) / 3;
  }
  std::array<Affine, 3> affines = fixed_affines(normalisation);
  if (normalisation.per_frame) affines.fill(detail::standardise(lit_mean, lit_squares - lit_mean * lit_mean, count));
  for (std::size_t channel = 0; channel < 3; ++channel) {
    auto& [scale, shift] = affines[channel];
    shift = static_cast<float>(shift + scale * shifts[channel]);
    scale = static_cast<float>(scale * contrast);
  }
  return affines;
}

}  // namespace lockstep
