// Sees a channels-last tensor as a matrix of small boxes: a row for each tile and a column for each channel.
// Neighbouring positions can be folded into the channels, which gives both im2col and space-to-depth.
#pragma once

#include <optional>

#include "lockstep/cpu/convolution/block.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Element e of tile t, at fold f, is the position `origin + scale * (start(t) + e * interleave) + f * fold_step`.
/// Positions outside the extent read as zero and are not written.
struct TiledAxis {
  Index extent = 1;
  Index origin = 0;
  Index scale = 1;
  Index tiles = 1;
  Index size = 1;        ///< Elements in a tile.
  Index advance = 1;     ///< Elements from one tile to the next.
  Index interleave = 1;  ///< This many tiles take turns, so that each sees a dilated filter as a dense one.
  Index folds = 1;
  Index fold_step = 1;

  Index step() const { return scale * interleave; }

  Index corner(Index tile) const {
    const Index turn = interleave == 1 ? 0 : tile % interleave;
    return origin + scale * ((tile - turn) * advance + turn);
  }

  /// The elements that lie inside, given the position of the first.
  Range present(Index position) const {
    Range elements{0, size};
    while (!elements.empty() && !Range{0, extent}.contains(position + elements.begin * step())) ++elements.begin;
    while (!elements.empty() && !Range{0, extent}.contains(position + (elements.end - 1) * step())) --elements.end;
    return elements;
  }
};

struct Tile {
  Index sample = 0;
  Array<Index, 3> index{};
};

/// Columns of one tile that are contiguous in memory.
struct Run {
  Range columns;
  Index offset = 0;  ///< Of the first element that is present.
  Array<Range, 3> present{};

  bool empty() const { return present[0].empty() || present[1].empty() || present[2].empty(); }
};

/// Rows count samples, then tiles by depth, height and width. Columns count folds likewise, then channels.
struct Tiling {
  Array<TiledAxis, 3> axes{};
  Index samples = 1;
  Index channels = 1;
  Index position_stride = 1;     ///< More than `channels` if these are one group of several.
  bool samples_fastest = false;  ///< Rows count tiles, then samples.

  Index rows() const { return samples * axes[0].tiles * axes[1].tiles * axes[2].tiles; }
  Index columns() const { return axes[0].folds * axes[1].folds * axes[2].folds * channels; }

  Array<Index, 3> position_strides() const {
    return {{axes[1].extent * axes[2].extent * position_stride, axes[2].extent * position_stride, position_stride}};
  }
  Index sample_stride() const { return axes[0].extent * position_strides()[0]; }

  /// The floats from the first that belongs to the tiling to the last.
  Index span() const { return samples * sample_stride() - position_stride + channels; }

  /// The distance between rows, if the tensor is already the matrix.
  std::optional<Index> matrix_stride() const {
    bool row_is_position = true, row_is_sample = channels == position_stride;
    for (const TiledAxis& axis : axes) {
      if (axis.size > 1 || axis.origin != 0) return std::nullopt;
      row_is_position &= axis.folds == 1 && axis.tiles == axis.extent && (axis.scale == 1 || axis.tiles == 1);
      row_is_sample &= axis.tiles == 1 && axis.folds == axis.extent && axis.fold_step == 1;
    }
    if (row_is_sample) return sample_stride();
    return row_is_position && !samples_fastest ? std::optional(position_stride) : std::nullopt;
  }

  Tile tile(Index row) const {
    const auto take_digit = [&row](Index base) { return std::exchange(row, row / base) % base; };
    Tile tile;
    if (samples_fastest) tile.sample = take_digit(samples);
    for (int axis = 2; axis >= 0; --axis) tile.index[axis] = take_digit(axes[axis].tiles);
    tile.sample += row;
    return tile;
  }

  /// Moves to the next row.
  void advance(Tile& tile) const {
    const auto carries = [](Index& digit, Index base) { return (digit = digit + 1 == base ? 0 : digit + 1) == 0; };
    if (samples_fastest && !carries(tile.sample, samples)) return;
    for (int axis = 2; axis >= 0; --axis) {
      if (!carries(tile.index[axis], axes[axis].tiles)) return;
    }
    ++tile.sample;
  }

  /// Whether the folds along the width follow each other in memory.
  bool folds_adjoin() const { return axes[2].fold_step * position_stride == channels; }

  /// Calls `visit(run)` for each run that holds some of `columns`, from left to right.
  void for_each_run(const Tile& tile, Range columns, auto visit) const {
    const TiledAxis &depth = axes[0], &height = axes[1], &width = axes[2];
    const Array<Index, 3> strides = position_strides();
    const Index front = depth.corner(tile.index[0]), top = height.corner(tile.index[1]);
    const Index left = width.corner(tile.index[2]);
    const Range leftmost = width.present(left);
    const bool joined =
        width.folds > 1 && folds_adjoin() && !leftmost.empty() && leftmost == width.present(left + width.folds - 1);
    const Index folds_in_run = joined ? width.folds : 1, length = folds_in_run * channels;

    Run run;
    Index column = 0;
    for (Index t = 0, z = front; t < depth.folds; ++t, z += depth.fold_step) {
      run.present[0] = depth.present(z);
      for (Index r = 0, y = top; r < height.folds; ++r, y += height.fold_step) {
        run.present[1] = height.present(y);
        const Index line = tile.sample * sample_stride() + (z + run.present[0].begin * depth.step()) * strides[0] +
                           (y + run.present[1].begin * height.step()) * strides[1];
        for (Index s = 0, x = left; s < width.folds; s += folds_in_run, x += width.fold_step, column += length) {
          if (column >= columns.end) return;
          run.columns = columns.overlap({column, column + length});
          if (run.columns.empty()) continue;
          run.present[2] = s == 0 ? leftmost : width.present(x);
          run.offset = line + (x + run.present[2].begin * width.step()) * strides[2] + run.columns.begin - column;
          visit(run);
        }
      }
    }
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
