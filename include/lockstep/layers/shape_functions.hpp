// The functions of a `forward` that rearrange elements. Axes count within one sample, or from its end if negative.
// Extents and bounds are template arguments, or else ordinary ones, which can be computed from a handle's.
#pragma once

#include "lockstep/layers/function_call.hpp"

namespace lockstep {

/// The end of a slice that takes all the rest.
inline constexpr int ToEnd = ops::View::to_end;

namespace functions {

/// Axis k of the result is axis `Axes[k]` of `x`.
template <int... Axes, AnyHandle H>
constexpr H permute(const H& x) {
  return apply_operation<function::permute>(ops::View{.order = {Axes...}}, x);
}

/// Swaps two axes.
template <int First = -2, int Second = -1, AnyHandle H>
constexpr H transpose(const H& x) {
  return as_function<function::permute>(std::array{x}, [&] {
    ops::View op;
    for (int axis = 0; axis < x.rank(); ++axis) op.order.push_back(axis);
    std::swap(op.order[x.axis(First)], op.order[x.axis(Second)]);
    return apply_operation<function::permute>(op, x);
  });
}

/// The same elements in the same order. One extent may be -1, for whatever is left.
template <AnyHandle H>
constexpr H reshape(const H& x, std::initializer_list<Extent> extents) {
  H result = x;
  result.value.shape = dims_of(x, extents);
  return as_function<function::reshape>(std::array{x, result}, [&] {
    auto& lowering = *x.lowering;
    // At compile time, as many unknown extents on both sides are taken to cancel.
    Index size = 1, given = 1, unknown = 0, open = -1;
    for (const Index extent : x.value.shape) extent == Dynamic ? ++unknown : size *= extent;
    bool is_known = unknown == 0;
    int axis = 0;  // nvcc 13 cannot evaluate a range-for that declares it
    for (const Extent& extent : extents) {
      if (!extent.known()) --unknown, is_known = false;
      if (extent.known() && extent.value() == -1 && open < 0) open = axis;
      if (extent.known() && open != axis && lowering.require(extent.value() > 0, problem::sizes_must_be_positive))
        given *= extent.value();
      ++axis;
    }
    lowering.require(x.value.count == 1, problem::wrong_number_of_values);
    lowering.require(x.value.folded.rank() + result.rank() <= graph::Value::max_rank, problem::too_many_axes);
    if (!lowering.require(!is_known || (open < 0 ? size == given : size % given == 0),
                          problem::number_of_elements_differs))
      return x;
    if (open >= 0 && unknown == 0 && size % given == 0) result.value.shape[static_cast<int>(open)] = size / given;
    return result;
  });
}

template <int... Extents, AnyHandle H>
constexpr H reshape(const H& x) {
  return reshape(x, {Extent(Extents)...});
}

/// With one more axis, of extent 1, which becomes axis `Axis`.
template <int Axis, AnyHandle H>
constexpr H unsqueeze(const H& x) {
  return as_function<function::reshape>(std::array{x}, [&] {
    H result = x;
    if (!x.lowering->require(x.value.folded.rank() + x.rank() < graph::Value::max_rank, problem::too_many_axes))
      return x;
    result.value.shape.push_back(1);
    result.value.shape = x.value.shape.with_axis(result.axis(Axis), 1);
    return result;
  });
}

/// Repeats `x` as arithmetic with a value of these extents would.
template <AnyHandle H>
constexpr H broadcast(const H& x, std::initializer_list<Extent> extents) {
  H like = x;
  like.value.shape = dims_of(x, extents);
  return as_function<function::broadcast>(std::array{x, like}, [&] {
    return apply_operation<function::broadcast>(ops::Elementwise{.least_shape = like.value.shape}, x);
  });
}

/// Every `step`-th entry from `begin` to before `end`. Negative bounds count from the end of the axis.
template <int Axis, AnyHandle H>
constexpr H slice(const H& x, Extent begin, Extent end, Index step = 1) {
  return apply_operation<function::slice>(ops::View{.form = ops::View::Kind::slice,
                                                    .axis = Axis,
                                                    .begin = begin.value(),
                                                    .end = end.value(),
                                                    .step = step,
                                                    .bounds_are_known = begin.known() && end.known()},
                                          x);
}

template <int Axis, int Begin, int End, int Step = 1, AnyHandle H>
constexpr H slice(const H& x) {
  return slice<Axis>(x, Begin, End, Step);
}

/// One entry of an axis, without that axis.
template <int Axis, int Entry, AnyHandle H>
constexpr H select(const H& x) {
  H result = slice < Axis, Entry, Entry == -1 ? ToEnd : Entry + 1 > (x);
  result.value.shape = Dims{};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != x.axis(Axis)) result.value.shape.push_back(x.value.shape[axis]);
  }
  return result;
}

template <int Axis, AnyHandle H>
constexpr H flip(const H& x) {
  return apply_operation<function::flip>(ops::View{.form = ops::View::Kind::flip, .axis = Axis}, x);
}

template <int Axis, AnyHandle H, std::same_as<H>... More>
constexpr H concat(const H& x, const More&... more) {
  return as_function<function::concat>(std::array{x, more...}, [&] {
    std::array<graph::Value, 1 + sizeof...(More)> parts{x.value, more.value...};
    const graph::Value like = graph::rows_of(parts);
    for (graph::Value& part : parts) part = graph::for_each_row_of(*x.lowering, like, part);
    return H{x.lowering, x.lowering->apply_to(ops::Concatenate{Axis}, parts, like)};
  });
}

/// Puts zeros before and after the entries of an axis.
template <int Axis, int Before, int After, AnyHandle H>
constexpr H pad(const H& x) {
  return apply_operation<function::pad>(ops::Concatenate{Axis, Before, After}, x);
}

template <int Axis, AnyHandle H>
constexpr H pad(const H& x, Extent before, Extent after) {
  const bool known = before.known() && after.known();
  H result = apply_operation<function::pad>(
      known ? ops::Concatenate{Axis, before.value(), after.value()} : ops::Concatenate{Axis}, x);
  if (!known) result.value.shape[result.axis(Axis)] = Dynamic;
  return result;
}

/// Moves each entry `Shift` places on, and those that pass the end round to the start.
template <int Axis, int Shift, AnyHandle H>
constexpr H roll(const H& x) {
  if constexpr (Shift == 0) {
    return x;
  } else {
    return as_function<function::roll>(std::array{x}, [&] {
      H rolled = concat<Axis>(slice<Axis, -Shift, ToEnd>(x), slice<Axis, 0, -Shift>(x));
      rolled.value.shape = x.value.shape;
      return rolled;
    });
  }
}

/// Linear interpolation to these extents, one for each axis but the channels, as PyTorch's without `align_corners`.
template <AnyHandle H>
constexpr H interpolate(const H& x, std::initializer_list<Extent> extents) {
  return as_function<function::interpolate>(std::array{x}, [&] {
    return H{x.lowering, detail::resample(*x.lowering, ops::Resample::Kind::interpolate, dims_of(x, extents), x.value)};
  });
}

template <int... Extents, AnyHandle H>
constexpr H interpolate(const H& x) {
  return interpolate(x, {Extent(Extents)...});
}

/// The same with cubics through four inputs, as PyTorch's `bicubic`.
template <AnyHandle H>
constexpr H interpolate_cubic(const H& x, std::initializer_list<Extent> extents) {
  return as_function<function::interpolate>(std::array{x}, [&] {
    return H{x.lowering, detail::resample(*x.lowering, ops::Resample::Kind::cubic, dims_of(x, extents), x.value)};
  });
}

}  // namespace functions
}  // namespace lockstep
