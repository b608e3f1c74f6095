// The grid of `multiply`: a batched matrix product of operands with any strides, summed in float32.
#pragma once

#include "lockstep/cuda/grids.hpp"
#include "lockstep/ops/matmul.hpp"
#include "lockstep/ops/register_tile.hpp"

namespace lockstep::cuda {

/// A block takes one square of a result. Phases alternate: load a slice of both operands, then multiply the slices.
template <class T>
struct ProductGrid {
  static constexpr int side = 64, slice = 32, across = 16, each = side / across, pitch = side + 1;
  static_assert(across * across == block_threads);
  struct Shared {
    Array<float, slice * pitch> left, right;  // [depth][row or column]
    Array<float, side * side> sums;
  };

  ops::MatrixProduct product;
  const T *left, *right;
  T* result;

  constexpr Index squares_down() const { return ceil_div(product.rows(), side); }
  constexpr Index squares_across() const { return ceil_div(product.columns(), side); }
  Index blocks() const { return product.matrices() * squares_down() * squares_across(); }
  constexpr int phases() const { return 2 * static_cast<int>(ceil_div(product.depth(), slice)); }

  constexpr void operator()(int phase, int block, int thread, Shared& shared) const {
    const Index first = block % squares_across() * side, top = block / squares_across() % squares_down() * side;
    const Index number = block / squares_across() / squares_down(), deep = Index{phase / 2} * slice;
    if (phase % 2 == 0) {
      const auto a = product.matrix(product.left, left, number), b = product.matrix(product.right, right, number);
      load(a.at(top, deep), a.row_stride, a.column_stride, product.rows() - top, product.depth() - deep, thread,
           shared.left);
      load(b.at(deep, first), b.column_stride, b.row_stride, product.columns() - first, product.depth() - deep, thread,
           shared.right);
      return;
    }
    // A thread's rows and columns lie `across` apart, so that its neighbours read and write neighbouring elements.
    const int row = thread / across, column = thread % across;
    ops::RegisterTile<ops::OneLane<float>, each, each> tile;
    tile.add_product(
        slice, [&](int r) { return &shared.left[row + r * across]; }, pitch, &shared.right[column], pitch, across);
    tile.for_each([&](float sum, int r, int c) {
      const int i = row + r * across, j = column + c * across;
      float& total = shared.sums[i * side + j];
      total = phase == 1 ? sum : total + sum;
      if (phase + 1 < phases() || top + i >= product.rows() || first + j >= product.columns()) return;
      *product.matrix(product.result, result, number).at(top + i, first + j) = static_cast<T>(total);
    });
  }

 private:
  /// Neighbouring threads go along whichever axis is dense. What lies beyond `lines` or `depth` is zero.
  static constexpr void load(const T* from, Index line_stride, Index depth_stride, Index lines, Index depth, int thread,
                             auto& to) {
    for (int i = thread; i < side * slice; i += block_threads) {
      const int line = depth_stride == 1 ? i / slice : i % side, k = depth_stride == 1 ? i % slice : i / side;
      to[k * pitch + line] =
          line < lines && k < depth ? static_cast<float>(from[line * line_stride + k * depth_stride]) : 0;
    }
  }
};

}  // namespace lockstep::cuda
