// A task takes some rows and columns of one result. It packs the right operand into panels, and reads the left one
// where it lies, a value at a time.
#pragma once

#include "lockstep/cpu/lanes.hpp"
#include "lockstep/cpu/matrix_product.hpp"
#include "lockstep/ops/register_tile.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

namespace matrix_product {
using Matrix = ops::MatrixProduct::Matrix<float>;

/// A register tile is this high and one panel wide, which leaves registers for a row of the panel.
inline constexpr int tile_rows = 6, panel_vectors = native::registers == 32 ? 4 : 2;
inline constexpr Index panel = Index{panel_vectors} * Vector::width;

/// Lays `depth` rows of up to one panel's `columns` out as [depth][panel], with zeros in the rest of the last register.
[[gnu::flatten]] inline void pack(Matrix from, Index depth, Index columns, float* to) {
  constexpr int width = Vector::width;
  for (Index first = 0; first < columns; first += width) {
    const Index count = std::min<Index>(width, columns - first);
    if (from.column_stride == 1) {
      for (Index k = 0; k < depth; ++k) Vector::load(from.at(k, first), count).store(to + k * panel + first);
    } else if (from.row_stride == 1) {
      for (Index top = 0; top < depth; top += width) {
        Array<Vector, width> square{};
        for (Index c = 0; c < count; ++c) square[c] = Vector::load(from.at(top, first + c), depth - top);
        transpose(square.data());
        for (Index k = 0; k < std::min<Index>(width, depth - top); ++k) square[k].store(to + (top + k) * panel + first);
      }
    } else {
      for (Index k = 0; k < depth; ++k) {
        for (Index c = 0; c < width; ++c) to[k * panel + first + c] = c < count ? *from.at(k, first + c) : 0;
      }
    }
  }
}

/// Up to `tile_rows` of the result, within one panel.
struct Tile {
  Matrix left;
  const float* right;
  float* result;
  Index rows, depth, columns, result_stride;
  bool accumulates;
};

/// Too few rows are made up with repeats of the last.
template <int Vectors>
[[gnu::flatten]] void multiply_tile(const Tile& t) {
  ops::RegisterTile<VectorLanes, tile_rows, Vectors> tile;
  Array<const float*, tile_rows> rows{};
  ops::unrolled<tile_rows>([&](int r) { rows[r] = t.left.at(std::min<Index>(r, t.rows - 1), 0); });
  const float *right = t.right, *end = right + t.depth * panel;
  LOCKSTEP_NO_UNROLL
  for (Index offset = 0, step = t.left.column_stride; right != end; right += panel, offset += step) {
    tile.add_outer_product([&](int r) { return rows[r][offset]; }, right);
  }
  tile.for_each([t](const Vector& sum, Index r, Index c) {
    if (r >= t.rows) return;
    float* to = t.result + r * t.result_stride + c * Vector::width;
    const Index count = c + 1 < Vectors ? Vector::width : t.columns - c * Vector::width;
    (t.accumulates ? sum + Vector::load(to, count) : sum).store(to, count);
  });
}

inline void multiply_block(Matrix left, Matrix right, Index rows, Index depth, Index columns, float* result,
                           Index result_stride, float* packed) {
  static constexpr auto kernels = []<int... V>(std::integer_sequence<int, V...>) {
    return Array<void (*)(const Tile&), panel_vectors>{{multiply_tile<V + 1>...}};
  }(std::make_integer_sequence<int, panel_vectors>{});
  const Index slice = ceil_div(depth, ceil_div(depth, packed_depth));
  for (Index top = 0; top < depth; top += slice) {
    const Index own = std::min(slice, depth - top);
    for (Index c = 0; c < columns; c += panel) {
      pack({right.at(top, c), right.row_stride, right.column_stride}, own, std::min(panel, columns - c),
           packed + c * own);
    }
    for (Index r = 0; r < rows; r += tile_rows) {
      for (Index c = 0; c < columns; c += panel) {
        const Index count = std::min(panel, columns - c);
        kernels[ceil_div(count, Vector::width) - 1]({{left.at(r, top), left.row_stride, left.column_stride},
                                                     packed + c * own,
                                                     result + r * result_stride + c,
                                                     rows - r,
                                                     own,
                                                     count,
                                                     result_stride,
                                                     top > 0});
      }
    }
  }
}
}  // namespace matrix_product

template <class Float>
void multiply_matrices(Threads& threads, const ops::MatrixProduct& product, const Float* left, const Float* right,
                       Float* result, Float* scratch) {
  using namespace matrix_product;
  const Index rows = product.rows(), columns = product.columns(), depth = product.depth(),
              matrices = product.matrices();
  // Every task packs its columns anew, so rows are cut only as far as the threads need.
  constexpr Index least_rows = 8 * Index{tile_rows}, least_products = 1 << 18;
  const Index width = round_up(ceil_div(columns, ceil_div(columns, packed_columns)), panel),
              across = ceil_div(columns, width);
  const Index wanted = threads.count() == 1 ? 1 : ceil_div(Index{4} * threads.count(), matrices * across);
  const Index height = std::max(round_up(ceil_div(rows, wanted), tile_rows), least_rows), down = ceil_div(rows, height);
  const Index blocks = matrices * across * down;
  const Index together = ceil_div(least_products, std::min(rows, height) * depth * width);
  threads.run(ceil_div(blocks, together), [&](Index task, int worker) {
    for (Index block = task * together; block < std::min(blocks, (task + 1) * together); ++block) {
      const Index number = block / (across * down), top = block / across % down * height,
                  first = block % across * width;
      Matrix a = product.matrix(product.left, left, number), b = product.matrix(product.right, right, number);
      a.data = a.at(top, 0), b.data = b.at(0, first);
      multiply_block(a, b, std::min(height, rows - top), depth, std::min(width, columns - first),
                     result + (number * rows + top) * columns + first, columns,
                     scratch + worker * packed_depth * packed_columns);
    }
  });
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
