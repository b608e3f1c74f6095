// Multiplies blocks of matrices that lie in the cache, a register tile at a time, and copies them there.
#pragma once

#include "lockstep/cpu/lanes.hpp"
#include "lockstep/ops/matmul.hpp"
#include "lockstep/ops/register_tile.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::matrix_product {

using Matrix = ops::MatrixProduct::Matrix<const float>;

/// A matrix whose rows are dense and `pitch` apart.
struct Rows {
  float* data;
  Index pitch;

  float* at(Index row, Index column) const { return data + row * pitch + column; }
  Rows from(Index row, Index column) const { return {at(row, column), pitch}; }
  Matrix view() const { return {data, pitch, 1}; }
};

/// A register tile is this high and one panel wide, which leaves registers for a row of the panel.
inline constexpr int tile_rows = 6, panel_vectors = native::registers == 32 ? 4 : 2;
inline constexpr Index panel = Index{panel_vectors} * Vector::width;

/// Copies `from` times `factor`. With `Pads`, it fills each row's last register with zeros.
template <bool Pads = true>
[[gnu::flatten]] void copy(Matrix from, Index rows, Index columns, Rows to, float factor = 1) {
  constexpr int width = Vector::width;
  const auto put = [=](Vector value, Index row, Index first) {
    (value * factor).store(to.at(row, first), Pads ? width : columns - first);
  };
  if (from.column_stride == 1) {
    for (Index row = 0; row < rows; ++row) {
      for (Index c = 0; c < columns; c += width) put(Vector::load(from.at(row, c), columns - c), row, c);
    }
    return;
  }
  for (Index first = 0; first < columns; first += width) {
    for (Index top = 0; top < rows; top += width) {
      const Index count = std::min<Index>(width, columns - first), height = std::min<Index>(width, rows - top);
      Array<Vector, width> square;
      if (from.row_stride == 1 && count == width && height == width) {
        ops::unrolled<width>([&](int c) { square[c] = Vector::load(from.at(top, first + c)); });
        transpose(square.data());
        ops::unrolled<width>([&](int r) { put(square[r], top + r, first); });
        continue;
      }
      for (Index r = 0; r < height; ++r) {
        Array<float, width> lanes{};
        for (Index c = 0; c < count; ++c) lanes[c] = *from.at(top + r, first + c);
        put(Vector::load(lanes.data()), top + r, first);
      }
    }
  }
}

/// result = left * right, or result += it. The rows of `right` hold whole registers.
struct BlockProduct {
  Matrix left;
  Rows right, result;
  Index rows, depth, columns;
  bool accumulates = false;
};

/// The rows from `top` to `end` of the panel that starts at `first`. Too few rows are made up with repeats of the last.
template <int Height, int Vectors>
[[gnu::flatten]] void multiply_panel(const BlockProduct& shared, Index top, Index end, Index first) {
  const BlockProduct p = shared;  // a copy, so that the compiler knows that no store changes it
  for (; top < end; top += Height) {
    ops::RegisterTile<VectorLanes, Height, Vectors> tile;
    Array<const float*, Height> rows{};
    ops::unrolled<Height>([&](int r) { rows[r] = p.left.at(std::min(top + r, end - 1), 0); });
    const float *right = p.right.at(0, first), *stop = p.right.at(p.depth, first);
    LOCKSTEP_NO_UNROLL
    for (Index offset = 0; right != stop; right += p.right.pitch, offset += p.left.column_stride) {
      tile.add_outer_product([&](int r) { return rows[r][offset]; }, right);
    }
    const Rows result = p.result.from(top, first);
    if (top + Height <= end && first + Index{Vectors} * Vector::width <= p.columns) {
      if (p.accumulates)
        tile.for_each([&](Vector& sum, int r, Index c) { sum += Vector::load(result.at(r, c * Vector::width)); });
      tile.for_each([&](const Vector& sum, int r, Index c) { sum.store(result.at(r, c * Vector::width)); });
      continue;
    }
    Array<Array<Vector, Vectors>, Height> sums;
    tile.for_each([&](const Vector& sum, int r, int c) { sums[r][c] = sum; });
    for (Index i = 0; i < std::min<Index>(Height, end - top) * Vectors; ++i) {
      const Index r = i / Vectors, c = i % Vectors, count = p.columns - first - c * Vector::width;
      float* to = result.at(r, c * Vector::width);
      (p.accumulates ? sums[r][c] + Vector::load(to, count) : sums[r][c]).store(to, count);
    }
  }
}

template <int Height>
inline constexpr auto panel_kernels = []<int... V>(std::integer_sequence<int, V...>) {
  return Array<decltype(&multiply_panel<Height, 1>), panel_vectors>{{multiply_panel<Height, V + 1>...}};
}(std::make_integer_sequence<int, panel_vectors>{});

inline void multiply(const BlockProduct& p) {
  constexpr int low = 4;  // the rows that fill no whole tile go into one or two of this height
  const Index rest = p.rows % tile_rows;
  const Index split = rest == 0 || rest > low ? p.rows : p.rows - rest - (rest <= 2 && p.rows > rest ? tile_rows : 0);
  for (Index first = 0; first < p.columns; first += panel) {
    const Index form = ceil_div(std::min(panel, p.columns - first), Vector::width) - 1;
    panel_kernels<tile_rows>[form](p, 0, split, first);
    panel_kernels<low>[form](p, split, p.rows, first);
  }
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::matrix_product
