// The eight ways to turn and mirror a stored picture for display.
#pragma once

#include <algorithm>
#include <vector>

#include "lockstep/media/picture.hpp"

namespace lockstep::detail {

/// Rows and columns are swapped first, then the result is mirrored.
struct Orientation {
  bool transpose = false;
  bool mirror_x = false;
  bool mirror_y = false;

  /// From the value of EXIF's orientation tag. Any but 2 to 8 leaves the picture as it is.
  static Orientation from_exif(Index tag) {
    if (tag < 1 || tag > 8) return {};
    return {tag >= 5, tag == 2 || tag == 3 || tag == 6 || tag == 7, tag == 3 || tag == 4 || tag == 7 || tag == 8};
  }

  bool is_upright() const { return !transpose && !mirror_x && !mirror_y; }

  /// The displayed size from the stored one, and the reverse.
  PictureSize turn(PictureSize size) const { return transpose ? PictureSize{size.height, size.width} : size; }

  /// `stored` is [height][width][Channels] of `size`.
  template <int Channels, class T>
  void apply(const T* stored, PictureSize size, T* shown) const {
    const auto [width, height] = turn(size);
    for (Index y = 0; y < height; ++y) {
      const Index row = mirror_y ? height - 1 - y : y;
      for (Index x = 0; x < width; ++x) {
        const Index column = mirror_x ? width - 1 - x : x;
        const Index from = transpose ? column * size.width + row : row * size.width + column;
        shown = std::copy_n(stored + from * Channels, Channels, shown);
      }
    }
  }
};

}  // namespace lockstep::detail
