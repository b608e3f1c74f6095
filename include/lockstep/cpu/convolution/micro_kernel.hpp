// Multiplies blocks that lie in the cache, point by point and a register tile at a time.
#pragma once

#include <utility>

#include "lockstep/cpu/convolution/prefetch.hpp"
#include "lockstep/cpu/convolution/vector_unit.hpp"
#include "lockstep/cpu/lanes.hpp"
#include "lockstep/ops/register_tile.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

inline constexpr int register_rows = VectorUnit{}.register_rows();

/// With fewer rows than this, a register tile waits for its own sums.
inline constexpr int fewest_busy_rows = 4;

/// result[i][j] = sum over l of left[i][l] * right[l][j]. Values of `left` are broadcast, so it may lie either way.
struct Multiplication {
  Block<const float> left, right;
  Block<float> result;
  bool left_transposed;
  Index points, rows, panels, depth;
  bool accumulate;
  const float *next_left, *next_right;  ///< The blocks to fetch for the next multiplication, or null.
};

/// Walks through the next point's matrix, a few bytes for each step of the micro-kernel.
struct Lookahead {
  const char* next = nullptr;
  Index bytes;

  Lookahead(const Block<const float>& block, Index steps) : bytes(block.point_stride * Index{sizeof(float)} / steps) {}

  /// The last point is followed by the first of `following`, or by nothing.
  void restart(const Block<const float>& block, bool last, const float* following) {
    next = reinterpret_cast<const char*>(!last ? block.data + block.point_stride : following ? following : block.data);
    if (last && !following) bytes = 0;
  }
  void advance() { prefetch(std::exchange(next, next + bytes)); }
};

/// All that is fetched behind the arithmetic.
struct Lookaheads {
  Lookahead left, right;
  PrefetchQueue& tensors;
};

/// Computes some rows of one point's result, `Rows` at a time.
template <int Rows>
[[gnu::flatten]] void multiply_rows(const Multiplication& p, Range rows, Range columns, Lookaheads& ahead) {
  const Index row_stride = p.left_transposed ? 1 : p.left.row_stride,
              depth_stride = p.left_transposed ? p.left.row_stride : 1;
  for (Index row = rows.begin; row < rows.end; row += Rows) {
    for (Index column = columns.begin; column < columns.end; column += panel) {
      const float* left = p.left.data + row * row_stride;
      const float* right = p.right.data + column;
      float* result = p.result.row(row) + column;
      ahead.tensors.advance();
      LOCKSTEP_UNROLL
      for (Index i = 0; i < Rows; ++i) __builtin_prefetch(result + i * p.result.row_stride, /*write=*/1);

      ops::RegisterTile<VectorLanes, Rows, panel_vectors> tile;
      Lookahead left_ahead = ahead.left, right_ahead = ahead.right;  // Copies stay in registers.
      LOCKSTEP_NO_UNROLL
      for (Index step = p.depth; step > 0; --step, left += depth_stride, right += p.right.row_stride) {
        left_ahead.advance();
        right_ahead.advance();
        tile.add_outer_product([&](int i) { return left[i * row_stride]; }, right);
      }
      ahead.left.next = left_ahead.next;
      ahead.right.next = right_ahead.next;
      const auto at = [result, stride = p.result.row_stride](int i, int j) {
        return result + i * stride + j * Vector::width;
      };
      if (p.accumulate) tile.for_each([&](Vector& sum, int i, int j) { sum += Vector::load(at(i, j)); });
      tile.for_each([&](Vector& sum, int i, int j) { sum.store(at(i, j)); });
    }
  }
}

inline void multiply(Multiplication p, PrefetchQueue& tensors) {
  static constexpr auto kernels = []<int... Rows>(std::integer_sequence<int, Rows...>) {
    return Array<decltype(&multiply_rows<1>), register_rows>{{&multiply_rows<Rows + 1>...}};
  }(std::make_integer_sequence<int, register_rows>{});

  // Rows that fill no tile go into one or two lower ones.
  Index whole = p.rows / register_rows * register_rows, middle = p.rows;
  if (whole > 0 && whole < p.rows && p.rows - whole < fewest_busy_rows) {
    whole -= register_rows;
    middle -= fewest_busy_rows;
  }
  const Index tiles = ceil_div(p.rows, register_rows) * p.panels;
  Lookaheads ahead{{p.left, tiles * p.depth}, {p.right, tiles * p.depth}, tensors};
  tensors.spread(p.points * tiles);

  // All the rows pass by as many columns of `right` as stay in the level-1 cache.
  constexpr Index cached_floats = 4096;
  const Index width = std::max<Index>(cached_floats / p.depth / panel, 1) * panel;
  for (Index point = 0; point < p.points; ++point) {
    ahead.left.restart(p.left, point + 1 == p.points, p.next_left);
    ahead.right.restart(p.right, point + 1 == p.points, p.next_right);
    for (Index first = 0; first < p.panels * panel; first += width) {
      const Range columns{first, std::min(first + width, p.panels * panel)};
      if (whole > 0) multiply_rows<register_rows>(p, {0, whole}, columns, ahead);
      if (middle > whole) kernels[middle - whole - 1](p, {whole, middle}, columns, ahead);
      if (p.rows > middle) multiply_rows<fewest_busy_rows>(p, {middle, p.rows}, columns, ahead);
    }
    p.left.data += p.left.point_stride;
    p.right.data += p.right.point_stride;
    p.result.data += p.result.point_stride;
  }
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
