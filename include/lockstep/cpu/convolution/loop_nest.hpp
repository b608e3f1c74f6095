// How a product is cut into blocks, tasks and iterations.
#pragma once

#include "lockstep/cpu/convolution/block_layout.hpp"
#include "lockstep/cpu/convolution/micro_kernel.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// A task computes a block of the result over one slice of the depth. The order of every sum follows from `depth`
/// and `slice` alone.
struct Blocking {
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  Index slice = 0;  ///< A multiple of `depth`.
  /// A shared operand is transformed once for all tasks, a slice at a time. Otherwise each task transforms its own
  /// blocks, which then stay in the cache.
  bool share_left = false;
  bool share_right = false;

  /// Slices take turns if they share anything. If not they run side by side, each into its own copy of the result.
  bool slices_take_turns() const { return share_left || share_right; }
};

/// One multiplication of blocks.
struct Iteration {
  Range rows, columns, depth;
  Index left_block, right_block;  ///< Among the shared blocks of the slice, or 0.
  bool loads_left, loads_right, starts_sum, ends_sum;
};

/// What follows from cutting a product in one way. Sizes are in floats.
struct LoopNest : Blocking {
  Range all_rows, all_columns, all_depth;
  BlockLayout left, right, result;
  bool keeps_left, keeps_right;  ///< A kept operand is shared, and has one slice.

  // The micro-kernel reads `left` either way round, and needs at least a vector in the rows of the other two.
  // It walks down the rows of `right`, and of a transposed `left`, so those stay in their tensors only if they are
  // narrow or read just once.
  LoopNest(const Product& product, const Blocking& blocking)
      : Blocking(blocking),
        all_rows{0, product.rows()},
        all_columns{0, product.columns()},
        all_depth{0, product.depth()},
        left(layout(product.left, rows, depth, product.unit,
                    stays(product.left, !product.left.transposed || is_narrow(product.left)))),
        right(layout(product.right, depth, columns, product.unit,
                     plain(product.right, fills_vectors(product) && (is_narrow(product.right) ||
                                                                     product.rows() <= product.unit.register_rows())))),
        result(layout(product.result, rows, columns, product.unit, plain(product.result, fills_vectors(product)))),
        keeps_left(product.left.kept),
        keeps_right(product.right.kept) {}

  /// Whether its rows follow one another so closely that the cache holds a block of them as well as it would a copy.
  static bool is_narrow(const Operand& operand) {
    const Index stride = operand.tiling.matrix_stride();
    return !operand.kept && stride <= 16 * cache_line && stride % (4 * cache_line) != 0;
  }

  Index row_blocks() const { return all_rows.pieces(rows); }
  Index column_blocks() const { return all_columns.pieces(columns); }
  Index depth_blocks() const { return slice / depth; }
  Index slices() const { return all_depth.pieces(slice); }
  Index concurrent_slices() const { return slices_take_turns() ? 1 : slices(); }

  /// A task that loads only one block of `left` goes on through all the columns with it.
  bool sweeps_columns() const { return !share_left && !left.in_place() && slice == depth; }
  Index tasks_in_row() const { return sweeps_columns() ? 1 : column_blocks(); }
  Index tasks_in_slice() const { return row_blocks() * tasks_in_row(); }

  /// Tasks are numbered through all the slices.
  Range slice_of(Index task) const { return all_depth.piece(task / tasks_in_slice(), slice); }
  Index iterations_in(Index task) const { return sweeps_columns() ? column_blocks() : slice_of(task).pieces(depth); }

  Iteration iteration(Index task, Index n) const {
    const Range sum = slice_of(task);
    const Index i = task % tasks_in_slice() / tasks_in_row();
    const Index j = sweeps_columns() ? n : task % tasks_in_row(), l = sweeps_columns() ? 0 : n;
    return {.rows = all_rows.piece(i, rows),
            .columns = all_columns.piece(j, columns),
            .depth = sum.piece(l, depth),
            .left_block = share_left ? i * depth_blocks() + l : 0,
            .right_block = share_right ? j * depth_blocks() + l : 0,
            .loads_left = !share_left && (n == 0 || !sweeps_columns()),
            .loads_right = !share_right,
            .starts_sum = l == 0,
            .ends_sum = l + 1 == sum.pieces(depth)};
  }

  Index kept_size() const { return keeps_left ? all_left_size() : keeps_right ? all_right_size() : 0; }
  Index shared_left_size() const { return share_left && !keeps_left ? all_left_size() : 0; }
  Index shared_right_size() const { return share_right && !keeps_right ? all_right_size() : 0; }
  Index shared_size() const { return shared_left_size() + shared_right_size(); }
  Index own_left_size() const { return share_left ? 0 : left.size; }
  Index own_right_size() const { return share_right ? 0 : right.size; }
  Index worker_size() const {
    return own_left_size() + own_right_size() + result.size +
           std::max({left.staging_size(), right.staging_size(), result.staging_size()});
  }

 private:
  Index all_left_size() const { return row_blocks() * depth_blocks() * left.size; }
  Index all_right_size() const { return column_blocks() * depth_blocks() * right.size; }
  bool fills_vectors(const Product& product) const {
    return all_columns.piece(column_blocks() - 1, columns).size() >= product.unit.panel() / panel_vectors;
  }

  static Storage stays(const Operand& operand, bool may_stay) {
    return may_stay && operand.tiling.matrix_stride() != 0 ? Storage::in_place : Storage::copied;
  }

  /// The storage that gives a block the rows and columns of the product's matrix.
  static Storage plain(const Operand& operand, bool may_stay) {
    return operand.transposed ? Storage::transposed : stays(operand, may_stay);
  }

  static BlockLayout layout(const Operand& operand, Index height, Index width, VectorUnit unit, Storage storage) {
    return {operand, operand.transposed ? width : height, operand.transposed ? height : width, storage, unit};
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
