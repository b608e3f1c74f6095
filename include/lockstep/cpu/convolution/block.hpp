// The units of memory that the convolution kernels hand to each other.
#pragma once

#include <algorithm>

#include "lockstep/cpu/vector.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Kernels take channels a panel at a time.
inline constexpr int panel_vectors = 2;
inline constexpr Index panel = Index{panel_vectors} * Vector::width;

/// Floats in a cache line.
inline constexpr Index cache_line = 16;

/// The integers in [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  constexpr bool contains(Index i) const { return begin <= i && i < end; }
  constexpr Range overlap(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }

  /// How many pieces of `length` cover the range, and one of them. The last may be short.
  constexpr Index pieces(Index length) const { return ceil_div(size(), length); }
  constexpr Range piece(Index index, Index length) const {
    return overlap({begin + index * length, begin + (index + 1) * length});
  }

  constexpr bool operator==(const Range&) const = default;
};

/// One row-major matrix for each point of a tile. Rows hold whole panels, of which the spare lanes are never used.
template <class Float>
struct Block {
  Float* data = nullptr;
  Index row_stride = 0;
  Index point_stride = 0;

  Float* row(Index index) const { return data + index * row_stride; }
  Block from(Index first_row, Index first_column) const {
    return {row(first_row) + first_column, row_stride, point_stride};
  }
};

/// The strides of a row-major box whose elements are `stride` apart.
constexpr Array<Index, 3> dense_strides(const Array<Index, 3>& extents, Index stride) {
  return {{extents[1] * extents[2] * stride, extents[2] * stride, stride}};
}

constexpr Index volume(const Array<Index, 3>& extents) { return extents[0] * extents[1] * extents[2]; }

/// Rounds up to an odd number of cache lines, so that addresses this far apart spread over all of a cache's sets.
constexpr Index odd_lines(Index floats) { return (ceil_div(floats, cache_line) | 1) * cache_line; }

/// Calls `visit(offset)` for each vector of the panels that cover `count` floats.
[[gnu::always_inline]] inline void for_each_vector(Index count, auto visit) {
  LOCKSTEP_NO_UNROLL
  for (Index column = 0; column < count; column += panel) {
    LOCKSTEP_UNROLL
    for (Index lane = 0; lane < panel; lane += Vector::width) visit(column + lane);
  }
}

/// Copies or adds exactly `count` floats from a buffer that holds whole vectors.
[[gnu::always_inline]] inline void put(const float* buffer, float* target, Index count, bool accumulate) {
  const auto put_vector = [&](Index i, Index lanes) {
    const Vector value = Vector::load(buffer + i);
    (accumulate ? value + Vector::load(target + i, lanes) : value).store(target + i, lanes);
  };
  const Index whole = count - count % panel;
  for_each_vector(whole, [&](Index i) { put_vector(i, Vector::width); });
  for (Index i = whole; i < count; i += Vector::width) put_vector(i, count - i);
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
