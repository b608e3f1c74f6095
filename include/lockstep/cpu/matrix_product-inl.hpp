// A task takes some rows and columns of one result. It packs the right operand into panels, and reads the left one
// where it lies, a value at a time.
#pragma once

#include "lockstep/cpu/matrix_product.hpp"
#include "lockstep/cpu/tile_product.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

namespace matrix_product {
inline void multiply_block(Matrix left, Matrix right, Index rows, Index depth, Index columns, Rows result,
                           float* packed) {
  constexpr Index cached_rows = 2 * Index{tile_rows};  // of `left`, which stay in the level-1 cache
  const Index slice = ceil_div(depth, ceil_div(depth, packed_depth));
  for (Index top = 0; top < depth; top += slice) {
    const Index own = std::min(slice, depth - top);
    const auto for_each_panel = [&](auto visit) {
      for (Index c = 0; c < columns; c += panel) visit(c, std::min(panel, columns - c), Rows{packed + c * own, panel});
    };
    for_each_panel([&](Index c, Index count, Rows to) { copy(right.from(top, c), own, count, to); });
    for (Index r = 0; r < rows; r += cached_rows) {
      for_each_panel([&](Index c, Index count, Rows from) {
        multiply({left.from(r, top), from, result.from(r, c), std::min(cached_rows, rows - r), own, count, top > 0});
      });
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
      const auto c = product.matrix(product.result, result, number);
      multiply_block(product.matrix(product.left, left, number).from(top, 0),
                     product.matrix(product.right, right, number).from(0, first), std::min(height, rows - top), depth,
                     std::min(width, columns - first), {c.at(top, first), c.row_stride},
                     scratch + worker * packed_depth * packed_columns);
    }
  });
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
