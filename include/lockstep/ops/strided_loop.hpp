// Walks several tensors of the same extents and any strides together, a small tile at a time.
#pragma once

#include <span>
#include <vector>

#include "lockstep/core/divisor.hpp"
#include "lockstep/core/tensor_layout.hpp"
#include "lockstep/ops/lanes.hpp"

namespace lockstep::ops {

/// Neighbouring axes are merged where every tensor allows it. The axis along which the first tensor is densest gives
/// the columns, which registers run along, and one other gives the rows of a tile.
class StridedLoop {
 public:
  static constexpr int max_tensors = 7;

  struct Tile {
    Array<int, Dims::max_rank> outer;  ///< its index along each of the other axes
    Index row, column;
    int rows, columns;
  };

  /// One tensor's part of a tile.
  template <class T>
  struct Window {
    T* data;
    Index row_stride, column_stride;

    constexpr bool is_dense() const { return column_stride == 1; }
    constexpr bool is_dense_or_repeated() const { return column_stride == 1 || column_stride == 0; }
    /// A copy of a window that `is_dense`, in which the compiler knows so.
    constexpr Window dense() const { return {data, row_stride, 1}; }
    /// The same for one that `is_dense_or_repeated`.
    constexpr void specialise(auto use) const { is_dense() ? use(dense()) : use(Window{data, row_stride, 0}); }

    template <class Lanes, class Value = typename Lanes::Value>
    constexpr Value load(int row, int column, int count) const {
      T* first = data + row * row_stride + column * column_stride;
      if (column_stride == 1 || Lanes::width == 1) return Lanes::load(first, count);
      if (column_stride == 0) return Value(static_cast<float>(*first));
      alignas(64) Array<float, Lanes::width> lanes{};
      for (int k = 0; k < count; ++k) lanes[k] = static_cast<float>(first[k * column_stride]);
      return Lanes::load(lanes.data());
    }

    template <class Lanes>
    constexpr void store(int row, int column, int count, const typename Lanes::Value& value) const {
      T* first = data + row * row_stride + column * column_stride;
      if (column_stride == 1 || Lanes::width == 1) return Lanes::store(first, value, count);
      alignas(64) Array<float, Lanes::width> lanes{};
      Lanes::store(lanes.data(), value);
      for (int k = 0; k < count; ++k) first[k * column_stride] = static_cast<T>(lanes[k]);
    }
  };

  StridedLoop() = default;

  /// A tile has at most `registers` of `width` lanes.
  StridedLoop(std::span<const TensorLayout> layouts, int width, int registers) {
    std::vector<Axis> axes = merged_axes(layouts);
    const Axis columns = take(axes, 0);
    // If the second tensor lies the other way, a tile is one register wide, and long in that direction.
    const bool transposes = layouts.size() > 1 && std::abs(columns.strides[1]) > 1;
    const Axis rows = take(axes, transposes ? 1 : 0);
    const auto across = static_cast<int>(transposes ? 1 : std::min<Index>(ceil_div(columns.extent, width), registers));
    columns_ = columns.extent, tile_columns_ = across * width;
    rows_ = rows.extent, tile_rows_ = registers / across;
    by_columns_ = Divisor(static_cast<int>(ceil_div(columns_, tile_columns_)));
    by_rows_ = Divisor(static_cast<int>(ceil_div(rows_, tile_rows_)));
    tiles_ = ceil_div(columns_, tile_columns_) * ceil_div(rows_, tile_rows_);
    for (int t = 0; const TensorLayout& layout : layouts) {
      tensors_[t] = {layout.offset, rows.strides[t], columns.strides[t]};
      ++t;
    }
    for (const Axis& axis : axes) {
      for (int t = 0; t < max_tensors; ++t) tensors_[t].outer_strides[outer_count_] = axis.strides[t];
      by_outer_[outer_count_++] = Divisor(static_cast<int>(axis.extent));
      tiles_ *= axis.extent;
    }
  }

  Index tiles() const { return tiles_; }
  /// The registers of a whole tile.
  Index cost(int width) const { return std::min<Index>(rows_, tile_rows_) * tile_columns_ / width; }

  constexpr Tile locate(Index number) const {
    Tile tile;
    auto rest = static_cast<int>(number);
    tile.column = Index{by_columns_.peel(rest)} * tile_columns_;
    tile.row = Index{by_rows_.peel(rest)} * tile_rows_;
    for (int a = 0; a < outer_count_; ++a) tile.outer[a] = by_outer_[a].peel(rest);
    tile.columns = static_cast<int>(std::min(Index{tile_columns_}, columns_ - tile.column));
    tile.rows = static_cast<int>(std::min(Index{tile_rows_}, rows_ - tile.row));
    return tile;
  }

  template <class T>
  constexpr Window<T> window(const Tile& tile, int tensor, T* data) const {
    const Tensor& own = tensors_[tensor];
    data += own.offset + tile.row * own.row_stride + tile.column * own.column_stride;
    for (int a = 0; a < outer_count_; ++a) data += tile.outer[a] * own.outer_strides[a];
    return {data, own.row_stride, own.column_stride};
  }

  /// Calls `visit(number of the register, row, column, lanes in use)`.
  template <class Lanes>
  static constexpr void for_each_register(const Tile& tile, auto visit) {
    for (int row = 0, n = 0; row < tile.rows; ++row) {
      int column = 0;
      for (; column + Lanes::width <= tile.columns; column += Lanes::width) visit(n++, row, column, int{Lanes::width});
      if (column < tile.columns) visit(n++, row, column, tile.columns - column);
    }
  }

 private:
  struct Axis {
    Index extent = 1;
    Array<Index, max_tensors> strides{};
  };
  struct Tensor {
    Index offset = 0, row_stride = 0, column_stride = 0;
    Array<Index, Dims::max_rank - 2> outer_strides{};
  };

  static auto densest(std::vector<Axis>& axes, int tensor) {
    return std::ranges::min_element(axes, {}, [=](const Axis& axis) {
      return axis.strides[tensor] == 0 ? INT64_MAX : std::abs(axis.strides[tensor]);
    });
  }

  /// Removes the axis along which a tensor is densest.
  static Axis take(std::vector<Axis>& axes, int tensor) {
    if (axes.empty()) return {};
    const auto found = densest(axes, tensor);
    const Axis axis = *found;
    axes.erase(found);
    return axis;
  }

  /// The first tensor's densest comes first.
  static std::vector<Axis> merged_axes(std::span<const TensorLayout> layouts) {
    std::vector<Axis> axes, merged;
    for (int a = 0; a < layouts[0].rank(); ++a) {
      if (layouts[0].extents[a] == 1) continue;
      Axis& axis = axes.emplace_back(Axis{layouts[0].extents[a]});
      for (int t = 0; const TensorLayout& layout : layouts) axis.strides[t++] = layout.strides[a];
    }
    while (!axes.empty()) {
      const Axis axis = take(axes, 0);
      bool continues = !merged.empty();
      for (int t = 0; continues && t < max_tensors; ++t)
        continues = axis.strides[t] == merged.back().strides[t] * merged.back().extent;
      continues ? void(merged.back().extent *= axis.extent) : merged.push_back(axis);
    }
    return merged;
  }

  Index rows_ = 1, columns_ = 1, tiles_ = 0;
  int tile_rows_ = 1, tile_columns_ = 1, outer_count_ = 0;
  Divisor by_columns_, by_rows_;
  Array<Divisor, Dims::max_rank - 2> by_outer_{};
  Array<Tensor, max_tensors> tensors_{};
};

}  // namespace lockstep::ops
