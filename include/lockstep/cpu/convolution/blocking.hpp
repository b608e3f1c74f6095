// How a product is cut into blocks and tasks, and where each block lies.
#pragma once

#include "lockstep/cpu/convolution/lowering.hpp"
#include "lockstep/cpu/convolution/micro_kernel.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// A task computes one block of the result over one slice of the depth. The order of every sum follows from `depth`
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

/// The storage of one operand's blocks.
struct BlockLayout {
  bool in_place = false;    ///< The tensor serves as it is.
  bool transposed = false;  ///< A block's rows are the tiling's columns.
  Index row_stride = 0;
  Index point_stride = 0;
  Index size = 0;  ///< Floats in a block.
  Index staging = 0;

  BlockLayout() = default;

  /// For blocks of `height` by `width`.
  BlockLayout(const Operand& operand, Index height, Index width, bool transpose, bool may_stay)
      : transposed(transpose) {
    if (const auto stride = operand.tiling().matrix_stride(); stride && may_stay && !transpose) {
      in_place = true;
      row_stride = *stride;
      return;
    }
    // A gather that needs no transform writes into the block, and may pass the last column by a vector.
    row_stride = round_up(width + (operand.transform().is_identity() ? Vector::width : 0), panel);
    if (row_stride >= 8 * cache_line) row_stride = odd_lines(row_stride);
    point_stride = odd_lines(height * row_stride);
    size = volume(operand.transform().points()) * point_stride;
    staging = operand.staging_size(transpose ? height : width, transpose);
  }
};

/// What follows from cutting a product in one way. Sizes are in floats.
struct Schedule : Blocking {
  Range all_rows, all_columns, all_depth;
  BlockLayout left, right, result;

  Schedule(const Product& product, const Blocking& blocking)
      : Blocking(blocking),
        all_rows{0, product.rows()},
        all_columns{0, product.columns()},
        all_depth{0, product.depth()} {
    const bool whole_panels = product.columns() % panel == 0;
    // The micro-kernel reads `left` either way round. It may read `right` from afar if it does so only once.
    left = product.left.turned ? BlockLayout(product.left.operand, depth, rows, false, false)
                               : BlockLayout(product.left.operand, rows, depth, false, true);
    right = {product.right.operand, depth, columns, product.right.turned, whole_panels && rows <= register_rows};
    result = {product.result.operand, rows, columns, product.result.turned, whole_panels};
  }

  Index row_blocks() const { return all_rows.pieces(rows); }
  Index column_blocks() const { return all_columns.pieces(columns); }
  Index depth_blocks() const { return slice / depth; }
  Index slices() const { return all_depth.pieces(slice); }

  /// A task that needs only one block of `left`, its own, goes on through all the columns with it.
  bool sweeps_columns() const { return !share_left && !left.in_place && depth_blocks() == 1; }
  Index tasks_in_row() const { return sweeps_columns() ? 1 : column_blocks(); }
  Index tasks_in_slice() const { return row_blocks() * tasks_in_row(); }
  Index concurrent_slices() const { return slices_take_turns() ? 1 : slices(); }

  Index shared_left_size() const { return share_left ? row_blocks() * depth_blocks() * left.size : 0; }
  Index shared_right_size() const { return share_right ? column_blocks() * depth_blocks() * right.size : 0; }
  Index own_left_size() const { return share_left ? 0 : left.size; }
  Index own_right_size() const { return share_right ? 0 : right.size; }
  Index worker_size() const {
    return own_left_size() + own_right_size() + result.size + std::max({left.staging, right.staging, result.staging});
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
