// Moves a region of a tiled tensor into a block of Winograd points, and back.
#pragma once

#include "lockstep/cpu/convolution/block_layout.hpp"
#include "lockstep/cpu/convolution/tile_copier.hpp"
#include "lockstep/cpu/convolution/transpose.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class BlockMover : public Operand {
 public:
  BlockMover(const Operand& operand, const BlockLayout& how) : Operand(operand), layout(how), copier_(tiling) {}

  /// The block of a region: in `buffer`, unless the tensor serves in place.
  template <class Float>
  Block<Float> block(Float* tensor, const Region& region, Float* buffer) const {
    if (!layout.in_place()) return in_buffer(buffer);
    return in_buffer(tensor).from(region.rows.begin, region.columns.begin);
  }

  void load(const float* tensor, const Region& region, float* buffer, float* staging) const {
    if (layout.in_place()) return;
    if (layout.transposed()) return load_transposed(tensor, region, in_buffer(buffer), staging);
    if (transform.is_identity()) return gather(tensor, region, in_buffer(buffer));
    load_transformed(tensor, region, in_buffer(buffer), staging);
  }

  void store(float* buffer, const Region& region, float* tensor, bool accumulate, float* staging) const {
    if (layout.in_place()) return;
    if (layout.transposed()) return store_transposed(in_buffer(buffer), region, tensor, accumulate, staging);
    if (transform.is_identity()) return scatter(in_buffer(buffer), region, tensor, accumulate);
    store_transformed(in_buffer(buffer), region, tensor, accumulate, staging);
  }

  /// For a tiling whose columns are its channels.
  void finish(const Finish& finish, const Region& region, float* tensor) const {
    if (const Index stride = tiling.matrix_stride(); stride != 0) {
      return finish.apply(
          tensor, {region.rows.begin * stride + region.columns.begin, stride, region.rows.size(), region.columns});
    }
    tiling.for_each_span(
        region, [&](Index /*row*/, const ColumnSpan& span) { copier_.finish(finish, span, region.columns, tensor); });
  }

  const BlockLayout layout;

 private:
  /// A tile is transformed straight from the tensor if it is one span with no padding. Any other is gathered first.
  void load_transformed(const float* tensor, const Region& region, const Block<float>& block, float* staging) const {
    const Index panels = region.columns.pieces(panel);
    const TileSweep from_tensor(transform, Direction::to_points, copier_.strides(), layout.point_stride, panels);
    const TileSweep from_staging = dense_sweep(Direction::to_points, layout.element_stride, panels);
    tiling.for_each_span(region, [&](Index row, const ColumnSpan& span) {
      if (span.columns.size() == region.columns.size() && copier_.is_readable(span)) {
        return from_tensor(tensor + span.offset, block.row(row));
      }
      copier_.gather(tensor, span, staging + span.columns.begin, layout.element_stride);
      if (span.columns.end == region.columns.size()) from_staging(staging, block.row(row));
    });
  }

  /// Likewise, a tile goes straight to the tensor if it can be written in whole panels.
  void store_transformed(const Block<float>& block, const Region& region, float* tensor, bool accumulate,
                         float* staging) const {
    const Index panels = region.columns.pieces(panel);
    const TileSweep to_tensor(transform, Direction::from_points, copier_.strides(), layout.point_stride, panels);
    const TileSweep sweep = dense_sweep(Direction::from_points, layout.element_stride, panels);
    tiling.for_each_span(region, [&](Index row, const ColumnSpan& span) {
      if (!accumulate && span.absent == 0 && span.columns.size() == panels * panel) {
        return to_tensor(block.row(row), tensor + span.offset);
      }
      if (span.columns.begin == 0) sweep(block.row(row), staging);
      copier_.scatter(staging + span.columns.begin, layout.element_stride, span, tensor, accumulate);
    });
  }

  /// Tiles are transposed while they are small, before the transform. A panel of rows is staged at a time.
  void load_transposed(const float* tensor, const Region& region, const Block<float>& block, float* staging) const {
    const Block<float> tiles = staged(staging), square = square_after(tiles);
    const TileSweep sweep = dense_sweep(Direction::to_points, panel, 1);
    const Index columns = region.columns.size();
    for (Index lane = 0; lane < region.rows.size(); lane += panel) {
      gather(tensor, {region.rows.piece(lane / panel, panel), region.columns}, tiles);
      for (Index column = 0; column < columns; column += panel) {
        const Block<float> target = block.from(column, lane);
        transpose(tiles.from(0, column), transform.is_identity() ? target : square);
        if (transform.is_identity()) continue;
        for (Index row = 0; row < std::min(panel, columns - column); ++row) sweep(square.row(row), target.row(row));
      }
    }
  }

  void store_transposed(const Block<float>& block, const Region& region, float* tensor, bool accumulate,
                        float* staging) const {
    const Block<float> tiles = staged(staging), square = square_after(tiles);
    const TileSweep sweep = dense_sweep(Direction::from_points, panel, 1);
    const Index columns = region.columns.size();
    for (Index lane = 0; lane < region.rows.size(); lane += panel) {
      for (Index column = 0; column < columns; column += panel) {
        const Block<float> source = block.from(column, lane);
        if (!transform.is_identity()) {
          for (Index row = 0; row < std::min(panel, columns - column); ++row) sweep(source.row(row), square.row(row));
        }
        transpose(transform.is_identity() ? source : square, tiles.from(0, column));
      }
      scatter(tiles, {region.rows.piece(lane / panel, panel), region.columns}, tensor, accumulate);
    }
  }

  void gather(const float* tensor, const Region& region, const Block<float>& tiles) const {
    tiling.for_each_span(region, [&](Index row, const ColumnSpan& span) {
      copier_.gather(tensor, span, tiles.row(row) + span.columns.begin, tiles.point_stride);
    });
  }

  void scatter(const Block<float>& tiles, const Region& region, float* tensor, bool accumulate) const {
    tiling.for_each_span(region, [&](Index row, const ColumnSpan& span) {
      copier_.scatter(tiles.row(row) + span.columns.begin, tiles.point_stride, span, tensor, accumulate);
    });
  }

  void transpose(const Block<float>& source, const Block<float>& target) const {
    for (Index element = 0; element < volume(transform.values()); ++element) {
      transpose_panel(source.data + element * source.point_stride, source.row_stride,
                      target.data + element * target.point_stride, target.row_stride);
    }
  }

  TileSweep dense_sweep(Direction way, Index element_stride, Index panels) const {
    return {transform, way, dense_strides(transform.values(), element_stride), layout.point_stride, panels};
  }

  template <class Float>
  Block<Float> in_buffer(Float* buffer) const {
    return {buffer, layout.row_stride, layout.point_stride};
  }
  Block<float> staged(float* staging) const { return {staging, layout.tile_stride, layout.element_stride}; }
  Block<float> square_after(const Block<float>& tiles) const { return {tiles.row(panel), layout.square_stride, panel}; }

  TileCopier copier_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
