// A colour for each class, and pictures tinted with them.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "lockstep/media/picture.hpp"

namespace lockstep {

/// By class number.
using Palette = std::vector<Rgb>;

/// `palette`, with a colour of its own for each further class. Hues step by the golden angle, so none comes twice.
inline Palette completed(Palette palette, Index classes) {
  while (std::ssize(palette) < classes) {
    const auto number = static_cast<double>(palette.size());
    const double turn = 0.6 + number * (2 - std::numbers::phi), peak = std::array{255, 170, 215}[palette.size() % 3];
    Rgb& colour = palette.emplace_back();
    for (double third = 0; std::uint8_t & level : colour) {
      const double wave = std::cos(2 * std::numbers::pi * (turn - third++ / 3));
      level = static_cast<std::uint8_t>(peak * std::clamp(0.5 + 0.7 * wave, 0.0, 1.0));
    }
  }
  return palette;
}

/// Mixes each pixel half and half with its class's colour. `unlabelled` pixels stay as they are.
inline Picture overlay(PictureView picture, std::span<const int> classes, const Palette& palette) {
  if (std::ssize(classes) != picture.size.pixels()) {
    throw Error("{} classes do not cover {}x{} pixels", classes.size(), picture.size.width, picture.size.height);
  }
  Picture mixed{picture.size};
  picture.copy_to(mixed.row(0));
  for (std::size_t pixel = 0; pixel < classes.size(); ++pixel) {
    if (classes[pixel] == unlabelled) continue;
    if (detail::to_size(classes[pixel]) >= palette.size()) throw Error("class {} has no colour", classes[pixel]);
    for (std::uint8_t* level = &mixed.rgb[3 * pixel]; const int tint : palette[detail::to_size(classes[pixel])]) {
      *level = static_cast<std::uint8_t>((*level + tint + 1) / 2);
      ++level;
    }
  }
  return mixed;
}

}  // namespace lockstep
