// Sees a channels-last tensor as a matrix of small boxes: a row for each tile and a column for each channel.
// Neighbouring positions can be folded into the channels, which gives both im2col and space-to-depth.
#pragma once

#include <utility>

#include "lockstep/cpu/convolution/block.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Element e of tile t, at fold f, is the position `corner(t) + e * step() + f * fold_step`.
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
    const Index phase = interleave == 1 ? 0 : tile % interleave;
    return origin + scale * ((tile - phase) * advance + phase);
  }

  /// A bit for each element that lies outside, given the position of the first.
  unsigned absent(Index position) const {
    const Range inside{0, extent};
    if (inside.contains(position) && inside.contains(position + (size - 1) * step())) return 0;
    unsigned bits = 0;
    for (Index e = 0; e < size; ++e) bits |= inside.contains(position + e * step()) ? 0 : 1U << e;
    return bits;
  }

  /// Bounds the positions that some consecutive tiles cover at some folds.
  Range covered(Range some, Range at) const {
    const Index first = corner(some.begin), last = corner(some.end - 1) + (size - 1) * step();
    return Range{0, extent}.overlap(
        {std::min(first, last) + at.begin * fold_step, std::max(first, last) + (at.end - 1) * fold_step + 1});
  }
};

/// Joins a bit for each element of each axis into one word.
constexpr unsigned element_bits(unsigned depth, unsigned height, unsigned width) {
  return depth << 20 | height << 10 | width;
}

/// Some rows and columns of a tiling.
struct Region {
  Range rows;
  Range columns;
};

struct Tile {
  Index sample = 0;
  Array<Index, 3> index{};
};

/// Columns of one tile that are contiguous in memory.
struct ColumnSpan {
  Range columns;        ///< Counted from the first of the region.
  Index offset = 0;     ///< Of the first element, were it inside the tensor.
  unsigned absent = 0;  ///< The planes and lines in the padding, as `element_bits`.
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

  /// The distance between rows, if the tensor is already the matrix. Otherwise 0.
  Index matrix_stride() const {
    bool row_is_position = true, row_is_sample = channels == position_stride;
    for (const TiledAxis& axis : axes) {
      if (axis.size > 1 || axis.origin != 0) return 0;
      row_is_position &= axis.folds == 1 && axis.tiles == axis.extent && (axis.scale == 1 || axis.tiles == 1);
      row_is_sample &= axis.tiles == 1 && axis.folds == axis.extent && axis.fold_step == 1;
    }
    if (row_is_sample) return sample_stride();
    return row_is_position && !samples_fastest ? position_stride : 0;
  }

  Tile tile(Index row) const {
    const auto take_digit = [&row](Index base) { return std::exchange(row, row / base) % base; };
    Tile tile;
    if (samples_fastest) tile.sample = take_digit(samples);
    for (int axis = 2; axis >= 0; --axis) tile.index[axis] = take_digit(axes[axis].tiles);
    tile.sample += row;
    return tile;
  }

  /// Bounds, on each axis, some consecutive folds of the columns.
  Array<Range, 3> folds_by_axis(Range some) const {
    Array<Range, 3> bounds;
    Index first = some.begin, last = some.end - 1;
    for (int axis = 2; axis >= 0; --axis) {
      const Index count = axes[axis].folds;
      bounds[axis] = first / count == last / count ? Range{first % count, last % count + 1} : Range{0, count};
      first /= count;
      last /= count;
    }
    return bounds;
  }

  /// Whether the folds along the width follow each other in memory.
  bool folds_adjoin() const { return axes[2].fold_step * position_stride == channels; }

  /// Calls `visit(row, span)` for each span of a region, in reading order. Rows count from the region's first.
  void for_each_span(const Region& region, auto visit) const {
    const Index stride = matrix_stride();
    Tile current = tile(region.rows.begin);
    for (Index row = 0; row < region.rows.size(); ++row) {
      if (stride != 0) {
        visit(row, ColumnSpan{{0, region.columns.size()}, (region.rows.begin + row) * stride + region.columns.begin});
      } else {
        for_each_span(current, region.columns, [&](const ColumnSpan& span) { visit(row, span); });
        advance(current);
      }
    }
  }

 private:
  /// Moves to the next row.
  void advance(Tile& tile) const {
    const auto carries = [](Index& digit, Index base) { return (digit = digit + 1 == base ? 0 : digit + 1) == 0; };
    if (samples_fastest && !carries(tile.sample, samples)) return;
    for (int axis = 2; axis >= 0; --axis) {
      if (!carries(tile.index[axis], axes[axis].tiles)) return;
    }
    ++tile.sample;
  }

  /// A tile's folds along the width make one span if they adjoin and the padding treats them alike.
  void for_each_span(const Tile& tile, Range columns, auto visit) const {
    const TiledAxis &depth = axes[0], &height = axes[1], &width = axes[2];
    const Array<Index, 3> strides = position_strides();
    const Index front = depth.corner(tile.index[0]), top = height.corner(tile.index[1]);
    const Index left = width.corner(tile.index[2]);
    const unsigned leftmost = width.absent(left);
    const bool joined = width.folds > 1 && folds_adjoin() && leftmost + 1 != 1U << width.size &&
                        leftmost == width.absent(left + width.folds - 1);
    const Index folds_in_run = joined ? width.folds : 1, length = folds_in_run * channels;

    Index column = 0;
    for (Index t = 0, z = front; t < depth.folds; ++t, z += depth.fold_step) {
      for (Index r = 0, y = top; r < height.folds; ++r, y += height.fold_step) {
        const Index line = tile.sample * sample_stride() + z * strides[0] + y * strides[1];
        for (Index s = 0, x = left; s < width.folds; s += folds_in_run, x += width.fold_step, column += length) {
          if (column >= columns.end) return;
          const Range part = columns.overlap({column, column + length});
          if (part.empty()) continue;
          visit(ColumnSpan{{part.begin - columns.begin, part.end - columns.begin},
                           line + x * strides[2] + part.begin - column,
                           element_bits(depth.absent(z), height.absent(y), s == 0 ? leftmost : width.absent(x))});
        }
      }
    }
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
