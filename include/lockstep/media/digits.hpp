// Draws flat boxes and numbers on a picture.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "lockstep/media/picture.hpp"

namespace lockstep::detail {

/// What lies outside the picture is left out.
inline void draw_box(Picture& picture, Index left, Index top, Index width, Index height, Rgb colour) {
  for (Index y = std::max<Index>(top, 0); y < std::min<Index>(top + height, picture.size.height); ++y) {
    for (Index x = std::max<Index>(left, 0); x < std::min<Index>(left + width, picture.size.width); ++x) {
      std::ranges::copy(colour, picture.row(y) + 3 * x);
    }
  }
}

/// Centred on (x, y). A digit takes 4 by 5 dots, and a dot `dot` pixels each way.
inline void draw_number(Picture& picture, Index number, Index x, Index y, Index dot, Rgb colour) {
  // One octal place for each row of three dots.
  constexpr std::array glyphs{075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717};
  const std::string digits = std::to_string(number);
  x -= (4 * std::ssize(digits) - 1) * dot / 2;
  y -= 5 * dot / 2;
  for (const char digit : digits) {
    for (Index bit = 0; bit < 15; ++bit) {
      if ((glyphs.at(to_size(digit - '0')) >> (14 - bit) & 1) == 0) continue;
      draw_box(picture, x + bit % 3 * dot, y + bit / 3 * dot, dot, dot, colour);
    }
    x += 4 * dot;
  }
}

}  // namespace lockstep::detail
