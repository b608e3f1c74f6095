// Moves part of a tiled tensor into a block of Winograd points, and back.
#pragma once

#include "lockstep/cpu/convolution/tile_copy.hpp"
#include "lockstep/cpu/convolution/tile_transform.hpp"
#include "lockstep/cpu/convolution/transpose.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Some rows and columns of a tiling.
struct Region {
  Range rows;
  Range columns;
};

class Operand {
 public:
  Operand() = default;
  Operand(const Tiling& tiling, const TileTransform& transform) : copier_(tiling), transform_(transform) {}

  const Tiling& tiling() const { return copier_.tiling(); }
  const TileTransform& transform() const { return transform_; }

  /// The floats of workspace that moving a region of this many columns needs.
  Index staging_size(Index columns, bool transposed) const {
    const Index row = staged_row_stride(columns);
    return transposed ? panel * (row + staged_row_stride(1)) : row;
  }

  /// A tile is transformed straight from the tensor if it is one run, and is otherwise gathered first.
  void load(const float* tensor, const Region& region, const Block<float>& block, float* staging) const {
    const Index stride = element_stride(region.columns.size()), panels = region.columns.pieces(panel);
    for_each_tile(region.rows, [&](Index row, const Tile& tile) {
      if (transform_.is_identity()) return gather(tensor, tile, region.columns, block.row(row), 0);
      Box<const float> source = dense_box(staging, transform_.values(), stride);
      tiling().for_each_run(tile, region.columns, [&](const Run& run) {
        if (run.columns == region.columns && !run.empty() && copier_.can_read_panels(run)) {
          source = copier_.box(tensor, run);
        } else {
          copier_.gather(tensor, run, staging + (run.columns.begin - region.columns.begin), stride);
        }
      });
      transform_.apply(Direction::to_points, source, points(block, row), panels);
    });
  }

  void store(const Block<const float>& block, const Region& region, float* tensor, bool accumulate,
             float* staging) const {
    const Index stride = element_stride(region.columns.size()), panels = region.columns.pieces(panel);
    const bool whole_panels = !accumulate && region.columns.size() % panel == 0;
    for_each_tile(region.rows, [&](Index row, const Tile& tile) {
      if (transform_.is_identity()) return scatter(block.row(row), 0, tile, region.columns, tensor, accumulate);
      tiling().for_each_run(tile, region.columns, [&](const Run& run) {
        const bool straight = whole_panels && run.columns == region.columns && !run.empty();
        if (run.columns.begin == region.columns.begin) {
          const auto target = straight ? copier_.box(tensor, run) : dense_box(staging, transform_.values(), stride);
          transform_.apply(Direction::from_points, points(block, row), target, panels);
        }
        if (straight) return;
        copier_.scatter(staging + (run.columns.begin - region.columns.begin), stride, run, tensor, accumulate);
      });
    });
  }

  /// Makes the region's columns the block's rows. Tiles are transposed while they are small, before the transform.
  void load_transposed(const float* tensor, const Region& region, const Block<float>& block, float* staging) const {
    const Squares squares = squares_in(staging, region.columns.size());
    for (Index lane = 0; lane < region.rows.size(); lane += panel) {
      for_each_tile(region.rows.piece(lane / panel, panel), [&](Index row, const Tile& tile) {
        gather(tensor, tile, region.columns, squares.tiles.row(row), squares.tiles.point_stride);
      });
      for (Index column = 0; column < region.columns.size(); column += panel) {
        transpose(squares.tiles_from(column), squares.turned);
        transform_.apply(Direction::to_points, turned_values(squares), turned_points(block, column, lane),
                         std::min(panel, region.columns.size() - column));
      }
    }
  }

  void store_transposed(const Block<const float>& block, const Region& region, float* tensor, bool accumulate,
                        float* staging) const {
    const Squares squares = squares_in(staging, region.columns.size());
    for (Index lane = 0; lane < region.rows.size(); lane += panel) {
      for (Index column = 0; column < region.columns.size(); column += panel) {
        transform_.apply(Direction::from_points, turned_points(block, column, lane), turned_values(squares),
                         std::min(panel, region.columns.size() - column));
        transpose(squares.turned, squares.tiles_from(column));
      }
      for_each_tile(region.rows.piece(lane / panel, panel), [&](Index row, const Tile& tile) {
        scatter(squares.tiles.row(row), squares.tiles.point_stride, tile, region.columns, tensor, accumulate);
      });
    }
  }

 private:
  /// A panel's worth of gathered tiles, and one panel of their columns turned into rows.
  struct Squares {
    Block<float> tiles;
    Block<float> turned;

    Block<float> tiles_from(Index column) const { return {tiles.data + column, tiles.row_stride, tiles.point_stride}; }
  };

  /// Leaves room for the vector that a gather may write after the last column.
  static Index element_stride(Index columns) { return round_up(columns + Vector::width, panel); }
  Index staged_row_stride(Index columns) const {
    return odd_lines(volume(transform_.values()) * element_stride(columns));
  }

  Squares squares_in(float* staging, Index columns) const {
    const Block<float> tiles{staging, staged_row_stride(columns), element_stride(columns)};
    return {tiles, {tiles.row(panel), staged_row_stride(1), element_stride(1)}};
  }

  void transpose(const Block<float>& source, const Block<float>& target) const {
    for (Index element = 0; element < volume(transform_.values()); ++element) {
      transpose_panel(source.data + element * source.point_stride, source.row_stride,
                      target.data + element * target.point_stride, target.row_stride);
    }
  }

  template <class Float>
  Box<Float> points(const Block<Float>& block, Index row) const {
    return dense_box(block.row(row), transform_.points(), block.point_stride);
  }
  template <class Float>
  Box<Float> turned_points(const Block<Float>& block, Index row, Index lane) const {
    return dense_box(block.row(row) + lane, transform_.points(), block.point_stride, block.row_stride);
  }
  Box<float> turned_values(const Squares& squares) const {
    return dense_box(squares.turned.data, transform_.values(), squares.turned.point_stride, squares.turned.row_stride);
  }

  void for_each_tile(Range rows, auto visit) const {
    Tile tile = tiling().tile(rows.begin);
    for (Index row = 0; row < rows.size(); ++row, tiling().advance(tile)) visit(row, tile);
  }

  void gather(const float* tensor, const Tile& tile, Range columns, float* buffer, Index stride) const {
    tiling().for_each_run(tile, columns, [&](const Run& run) {
      copier_.gather(tensor, run, buffer + (run.columns.begin - columns.begin), stride);
    });
  }
  void scatter(const float* buffer, Index stride, const Tile& tile, Range columns, float* tensor,
               bool accumulate) const {
    tiling().for_each_run(tile, columns, [&](const Run& run) {
      copier_.scatter(buffer + (run.columns.begin - columns.begin), stride, run, tensor, accumulate);
    });
  }

  TileCopier copier_;
  TileTransform transform_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
