// 8-bit RGB pictures in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "lockstep/core/error.hpp"
#include "lockstep/core/shape.hpp"
#include "lockstep/media/limits.hpp"

namespace lockstep {

namespace detail {
constexpr std::size_t to_size(Index index) { return static_cast<std::size_t>(index); }
}  // namespace detail

/// The label of padding and of pixels without a class. The losses leave it out.
inline constexpr int unlabelled = -100;

using Rgb = std::array<std::uint8_t, 3>;

/// In pixels. Its bytes are those of RGB.
struct PictureSize {
  int width = 0;
  int height = 0;

  /// Refuses a size that is empty or above the limit.
  static PictureSize checked(Index width, Index height) {
    if (width < 1 || height < 1) throw Error("a picture cannot have {}x{} pixels", width, height);
    if (width > limits::pixels / height) {
      throw Error("{}x{} pixels are more than the limit of {}", width, height, limits::pixels);
    }
    return {static_cast<int>(width), static_cast<int>(height)};
  }

  constexpr Index pixels() const { return Index{width} * height; }
  constexpr Index row_bytes() const { return Index{width} * 3; }
  constexpr Index bytes() const { return pixels() * 3; }
  constexpr bool operator==(const PictureSize&) const = default;
};

/// Someone else's pixels, as [height][width][3].
struct PictureView {
  const std::uint8_t* rgb = nullptr;
  PictureSize size;
  Index stride = size.row_bytes();  ///< bytes from one row to the next

  const std::uint8_t* row(Index y) const { return rgb + y * stride; }

  /// Writes the rows with no gaps between them.
  void copy_to(std::uint8_t* out) const {
    for (Index y = 0; y < size.height; ++y) {
      std::memcpy(out + y * size.row_bytes(), row(y), detail::to_size(size.row_bytes()));
    }
  }
};

/// Pixels of its own, as [height][width][3].
struct Picture {
  PictureSize size;
  std::vector<std::uint8_t> rgb = std::vector<std::uint8_t>(detail::to_size(size.bytes()));

  std::uint8_t* row(Index y) { return rgb.data() + y * size.row_bytes(); }
  PictureView view() const { return {rgb.data(), size}; }

  /// Copies `part` in, with its corner at (left, top). It must fit.
  void paste(PictureView part, Index left, Index top) {
    if (left < 0 || top < 0 || left + part.size.width > size.width || top + part.size.height > size.height) {
      throw Error("{}x{} pixels at ({}, {}) do not fit in {}x{}", part.size.width, part.size.height, left, top,
                  size.width, size.height);
    }
    for (Index y = 0; y < part.size.height; ++y) {
      std::memcpy(row(top + y) + 3 * left, part.row(y), detail::to_size(part.size.row_bytes()));
    }
  }
};

}  // namespace lockstep
