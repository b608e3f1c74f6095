// How an operand's blocks, and the tiles on their way to and from them, lie in scratch. Sizes are in floats.
#pragma once

#include "lockstep/cpu/convolution/product.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

enum class Storage {
  in_place,    ///< The tensor is a matrix already, and serves as it is.
  copied,      ///< A block's rows are the tiling's rows.
  transposed,  ///< A block's rows are the tiling's columns.
};

struct BlockLayout {
  Storage storage;
  Index row_stride = 0;
  Index point_stride = 0;
  Index size = 0;

  /// Staged tiles have their elements where a block has its points.
  Index tile_stride = 0;
  Index element_stride = 0;
  /// One panel of staged columns, once they have become rows.
  Index square_stride = 0;

  /// For regions of up to `rows` by `columns` of the operand's tiling.
  BlockLayout(const Operand& operand, Index rows, Index columns, Storage how, VectorUnit unit)
      : storage(how), panel_(unit.panel()) {
    if (in_place()) {
      row_stride = operand.tiling.matrix_stride();
      return;
    }
    // Runs are gathered in whole panels, so the last of several may spill into one more.
    const bool single_run = operand.tiling.columns() == operand.tiling.channels;
    const Index gathered = round_up(columns + (single_run ? 0 : panel_ - 1), panel_);
    const Index elements = volume(operand.transform.values());
    element_stride = odd_lines(gathered);
    tile_stride = odd_lines(elements * element_stride);
    square_stride = odd_lines(elements * panel_);

    // With no transform between, gathers and transposes work on the block itself.
    const bool bare = operand.transform.is_identity();
    const Index height = !transposed() ? rows : bare ? round_up(columns, panel_) : columns;
    row_stride = transposed() ? round_up(rows, panel_) : bare ? gathered : round_up(columns, panel_);
    if (row_stride >= 8 * cache_line) row_stride = odd_lines(row_stride);
    point_stride = odd_lines(height * row_stride);
    size = volume(operand.transform.points()) * point_stride;
  }

  bool in_place() const { return storage == Storage::in_place; }
  bool transposed() const { return storage == Storage::transposed; }
  Index staging_size() const { return transposed() ? panel_ * (tile_stride + square_stride) : tile_stride; }

 private:
  Index panel_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
