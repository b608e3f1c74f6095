// Operations that only rearrange elements. runtime/kernels/copy.hpp runs them.
#pragma once

#include <limits>

#include "lockstep/core/tensor_layout.hpp"
#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

/// Counts an axis from the end if it is negative, as NumPy does, and refuses one that the input lacks.
constexpr int resolve_axis(Declaration& declaration, Index axis, int rank) {
  if (!declaration.require(axis >= -rank && axis < rank, problem::no_such_axis)) return 0;
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// A permutation of the axes, or a slice of one. If all its readers take strides, nothing is copied.
struct View {
  static constexpr std::string_view name = "View";
  static constexpr bool takes_views = true;
  static constexpr Index to_end = std::numeric_limits<int>::max();
  enum class Kind { permute, flatten, slice, flip };

  Kind form = Kind::permute;
  Dims order{};  ///< the input's axis for each of the output's
  int axis = 0;
  Index begin = 0, end = to_end, step = 1;  ///< a negative bound counts from the end
  bool bounds_are_known = true;             ///< not at compile time, if they come from a `Dynamic` extent
  Index input_extent = 0, count = 0;        ///< entries along `axis` before and after slicing

  constexpr std::string_view kind() const {
    return Array<std::string_view, 4>{{"Permute", "Flatten", "Slice", "Flip"}}[static_cast<int>(form)];
  }
  constexpr bool slices() const { return form >= Kind::slice; }

  constexpr Dims declare(Declaration& declaration) {
    const Dims& input = declaration.inputs[0];
    if (slices()) return declare_slice(declaration, input);
    if (form == Kind::flatten) {  // PyTorch's order has the channels slowest
      declaration.require(input.positions() != Dynamic, problem::needs_static_extents);
      for (int a = 0; a < input.rank(); ++a) order.push_back((a + input.rank() - 1) % input.rank());
      return {input.size()};
    }
    Dims shape = order;
    unsigned seen = 0;
    for (int a = 0; a < order.rank(); ++a) {
      order[a] = resolve_axis(declaration, order[a], input.rank());
      seen |= 1U << order[a];
      shape[a] = input[static_cast<int>(order[a])];
    }
    declaration.require(order.rank() == input.rank() && seen + 1 == 1U << input.rank(),
                        problem::must_name_each_axis_once);
    return shape;
  }

  /// Where the result's elements lie, given the input's. Axis 0 of both counts rows.
  constexpr TensorLayout of(const TensorLayout& input) const {
    if (slices()) return input.sliced(axis + 1, begin, count, step);
    TensorLayout result = input;
    for (int a = 0; a < order.rank(); ++a) {
      result.extents[a + 1] = input.extents[static_cast<int>(order[a]) + 1];
      result.strides[a + 1] = input.strides[static_cast<int>(order[a]) + 1];
    }
    return result;
  }

 private:
  constexpr Dims declare_slice(Declaration& declaration, Dims shape) {
    axis = resolve_axis(declaration, axis, shape.rank());
    if (!declaration.require(step > 0, problem::sizes_must_be_positive)) return {};
    const Index extent = input_extent = shape[axis];
    if (form == Kind::flip) {
      begin = extent - 1, count = extent, step = -1;
      return shape;
    }
    const bool open = end == to_end, both_from_one_end = (begin < 0) == (end < 0 || open);
    if (!bounds_are_known || (extent == Dynamic && !both_from_one_end)) {
      shape[axis] = Dynamic;
      return shape;
    }
    const Index length = extent == Dynamic ? to_end : extent;
    if (begin < 0) begin += length;
    end = open ? length : end < 0 ? end + length : end;
    declaration.require(0 <= begin && begin < end && end <= length, problem::slice_is_empty_or_out_of_range);
    shape[axis] = count = ceil_div(end - begin, step);
    return shape;
  }
};

/// Joins any number of inputs along one axis, perhaps with zeros before and after them.
struct Concatenate {
  static constexpr std::string_view name = "Concatenate";
  static constexpr bool takes_views = true;

  int axis = -1;
  Index before = 0, after = 0;

  constexpr std::string_view kind() const { return before + after > 0 ? "Pad" : name; }

  constexpr Dims declare(Declaration& declaration) {
    Dims shape = declaration.inputs[0];
    axis = resolve_axis(declaration, axis, shape.rank());
    declaration.require(before >= 0 && after >= 0, problem::sizes_must_be_positive);
    Index total = before + after;
    for (int k = 0; k < declaration.input_count; ++k) {
      const Dims& input = declaration.inputs[k];
      shape[axis] = Dynamic;
      if (!declaration.require(input.agrees_with(shape), problem::branches_differ_in_shape)) return {};
      total = total == Dynamic || input[axis] == Dynamic ? Dynamic : total + input[axis];
    }
    shape[axis] = total;
    return shape;
  }
};

}  // namespace lockstep::ops
