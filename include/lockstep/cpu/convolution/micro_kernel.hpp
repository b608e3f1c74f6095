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
  Index points, rows, columns, depth;  ///< The columns fill at least one vector.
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

/// Computes some rows and columns of one point's result, in register tiles of `Rows` by `Vectors`. In a `Ragged`
/// tile the columns may not fill the last vector, which then overlaps the one before.
template <int Rows, int Vectors, bool Ragged>
[[gnu::flatten]] void multiply_rows(const Multiplication& p, Range rows, Range columns, Lookaheads& ahead) {
  constexpr Index tile_width = Index{Vectors} * Vector::width;
  const Index row_stride = p.left_transposed ? 1 : p.left.row_stride,
              depth_stride = p.left_transposed ? p.left.row_stride : 1;
  const Index last = (Ragged ? columns.size() : tile_width) - Vector::width;
  const auto start = [&](int vector) { return vector + 1 == Vectors ? last : Index{vector} * Vector::width; };
  for (Index row = rows.begin; row < rows.end; row += Rows) {
    for (Index column = columns.begin; column < columns.end; column += tile_width) {
      const float* left = p.left.data + row * row_stride;
      const float* right = p.right.data + column;
      float* result = p.result.row(row) + column;
      ahead.tensors.advance();
      LOCKSTEP_UNROLL
      for (Index i = 0; i < Rows; ++i) __builtin_prefetch(result + i * p.result.row_stride, /*write=*/1);

      ops::RegisterTile<VectorLanes, Rows, Vectors> tile;
      Lookahead left_ahead = ahead.left, right_ahead = ahead.right;  // Copies stay in registers.
      LOCKSTEP_NO_UNROLL
      for (Index step = p.depth; step > 0; --step, left += depth_stride, right += p.right.row_stride) {
        left_ahead.advance();
        right_ahead.advance();
        Array<Vector, Vectors> factors;
        ops::unrolled<Vectors>([&](int j) { factors[j] = in_register(Vector::load(right + start(j))); });
        tile.for_each([&](Vector& sum, int i, int j) { sum = multiply_add(left[i * row_stride], factors[j], sum); });
      }
      ahead.left.next = left_ahead.next;
      ahead.right.next = right_ahead.next;
      const auto at = [&, stride = p.result.row_stride](int i, int j) { return result + i * stride + start(j); };
      if (p.accumulate) tile.for_each([&](Vector& sum, int i, int j) { sum += Vector::load(at(i, j)); });
      tile.for_each([&](Vector& sum, int i, int j) { sum.store(at(i, j)); });
    }
  }
}

/// All rows of some columns, in tiles as high as the registers allow. Those that fill no tile go into one or two lower
/// ones.
template <int Vectors, bool Ragged = true>
void multiply_columns(const Multiplication& p, Range columns, Lookaheads& ahead) {
  constexpr int height = std::min(register_rows, (native::registers - Vectors - 1) / Vectors);
  constexpr int fewest = std::min(height - 1, fewest_busy_rows);
  static constexpr auto kernels = []<int... Rows>(std::integer_sequence<int, Rows...>) {
    return Array<decltype(&multiply_rows<1, Vectors, Ragged>), height>{{&multiply_rows<Rows + 1, Vectors, Ragged>...}};
  }(std::make_integer_sequence<int, height>{});

  Index whole = p.rows / height * height, middle = p.rows;
  if (whole > 0 && whole < p.rows && p.rows - whole < fewest) {
    whole -= height;
    middle -= fewest;
  }
  if (whole > 0) multiply_rows<height, Vectors, Ragged>(p, {0, whole}, columns, ahead);
  if (middle > whole) kernels[middle - whole - 1](p, {whole, middle}, columns, ahead);
  if (p.rows > middle) multiply_rows<fewest, Vectors, Ragged>(p, {middle, p.rows}, columns, ahead);
}

inline void multiply(Multiplication p, PrefetchQueue& tensors) {
  const Index tiles = ceil_div(p.rows, register_rows) * std::max<Index>(p.columns / panel, 1);
  Lookaheads ahead{{p.left, tiles * p.depth}, {p.right, tiles * p.depth}, tensors};
  tensors.spread(p.points * tiles);

  // Columns go in whole panels, and then in one last tile of up to three vectors.
  const Index rest = p.columns % panel;
  const Index panels_end = p.columns - rest - (rest > 0 && rest <= Vector::width && p.columns > panel ? panel : 0);
  const Range last{panels_end, p.columns};

  // All the rows pass by as many columns of `right` as stay in the level-1 cache.
  constexpr Index cached_floats = 4096;
  const Index width = std::max<Index>(cached_floats / p.depth / panel, 1) * panel;
  for (Index point = 0; point < p.points; ++point) {
    ahead.left.restart(p.left, point + 1 == p.points, p.next_left);
    ahead.right.restart(p.right, point + 1 == p.points, p.next_right);
    for (Index first = 0; first < panels_end; first += width)
      multiply_columns<panel_vectors, /*Ragged=*/false>(p, {first, std::min(first + width, panels_end)}, ahead);
    if (last.size() > panel) {
      multiply_columns<panel_vectors + 1>(p, last, ahead);
    } else if (last.size() > Vector::width) {
      multiply_columns<panel_vectors>(p, last, ahead);
    } else if (!last.empty()) {
      multiply_columns<1>(p, last, ahead);
    }
    p.left.data += p.left.point_stride;
    p.right.data += p.right.point_stride;
    p.result.data += p.result.point_stride;
  }
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
