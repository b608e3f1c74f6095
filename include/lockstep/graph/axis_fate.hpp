// What each operation does with one axis of an input, which decides how it can treat padding along that axis.
#pragma once

#include "lockstep/graph/graph.hpp"
#include "lockstep/ops/built_in.hpp"

namespace lockstep::graph {

struct AxisFate {
  static constexpr int gone = -1;

  int becomes = gone;           ///< the output's axis that has the same steps
  std::optional<float> fill{};  ///< what the padding must hold so as to change no real result
  bool averages = false;        ///< the operation divides by the number of steps
  bool follows = false;         ///< the operation reads the lengths itself
  bool counts_steps = false;    ///< the axis must be exactly the padded one, with no other merged into it
  Index extra = 0;              ///< steps that the operation puts in front
  const char* refusal = nullptr;
};

namespace detail {
inline constexpr AxisFate mixes_steps{.refusal = "it mixes the steps or changes their number"};
inline constexpr float minus_infinity = -std::numeric_limits<float>::infinity();

inline AxisFate window_fate(const ops::Window& window, int rank, int axis, bool zeros_are_padding) {
  if (axis == rank - 1) return mixes_steps;
  const ops::Axis& along = window[axis + 4 - rank];
  if (along.stride != 1 || along.input != along.output) return mixes_steps;
  if (along.size == 1) return {axis};
  return zeros_are_padding ? AxisFate{.becomes = axis, .fill = 0, .counts_steps = true} : mixes_steps;
}

inline AxisFate view_fate(const ops::View& view, int axis) {
  if (view.form == ops::View::Kind::flatten) return {.fill = 0};
  if (!view.slices()) return {static_cast<int>(std::ranges::find(view.order, axis) - view.order.begin())};
  if (view.axis != axis) return {axis};
  return view.begin == 0 && view.count == 1 ? AxisFate{.fill = 0} : mixes_steps;  // such as a class token
}

inline AxisFate matmul_fate(const Node& node, int k, int axis) {
  const int rank = node.inputs.data()[k].shape.rank(), output = node.output.shape.rank();
  const int from_end = rank - axis, vector = node.inputs.data()[1 - k].shape.rank() == 1 ? 1 : 0;
  if (from_end == (k == 0 || rank == 1 ? 1 : 2)) return {.fill = 0};
  return {output - from_end + (k == 1 && from_end == 1 ? 0 : vector)};
}

inline AxisFate attention_fate(const Node& node, const ops::Attention& op, int k, int axis) {
  const int from_end = node.inputs.data()[k].shape.rank() - axis, rank = node.output.shape.rank();
  if (k == op.sources) {  // the bias
    if (from_end == 1) return {};
    return op.heads == 0 || from_end == 2 ? AxisFate{rank - from_end}
           : from_end == 3                ? mixes_steps
                                          : AxisFate{rank - from_end + 1};
  }
  if (from_end != 2) return from_end == 1 ? mixes_steps : AxisFate{rank - from_end};
  const bool holds_keys = k == op.source_of(op.key);
  if (k > 0 && !holds_keys)
    return node.padding ? AxisFate{.fill = 0} : AxisFate{.refusal = "its values are padded, and its keys are not"};
  return {.becomes = k == 0 ? rank - 2 : AxisFate::gone, .follows = holds_keys};
}

inline AxisFate reduce_fate(const ops::Reduce& reduce, int axis) {
  if (!reduce.reduces(axis)) return {axis - std::popcount(reduce.mask & ((1U << axis) - 1))};
  return {.fill = reduce.form == ops::Reduce::Kind::max ? minus_infinity : 0,
          .averages = reduce.form == ops::Reduce::Kind::mean};
}

inline AxisFate concatenate_fate(const Node& node, const ops::Concatenate& join, int k, int axis) {
  if (join.axis != axis) return {axis};
  if (k + 1 < std::ssize(node.inputs) || join.after > 0) return {.refusal = "it puts steps after the padding"};
  return {.becomes = axis, .counts_steps = true, .extra = node.output.shape[axis] - node.inputs.back().shape[axis]};
}

template <class... Ops>
bool is_any(const Node& node) {
  return (node.as<Ops>() || ...);
}
}  // namespace detail

/// `axis` counts within one row of input `k`.
inline AxisFate fate_of(const Node& node, int k, int axis) {
  using detail::is_any, detail::mixes_steps;
  const Dims &input = node.inputs.data()[k].shape, &output = node.output.shape;
  const int rank = input.rank();
  const bool last = axis == rank - 1;
  if (is_any<ops::Elementwise>(node)) return {axis + output.rank() - rank};
  if (is_any<ops::Activation, ops::Dropout, ops::Detach, ops::Embedding, ops::OneHot>(node)) return {axis};
  if (is_any<ops::DropRow, ops::OwnPlace>(node)) return {};
  if (is_any<ops::LayerNorm, ops::RmsNorm, ops::LocalResponseNorm>(node)) return last ? mixes_steps : AxisFate{axis};
  if (is_any<ops::Softmax, ops::Hardmax>(node)) return last ? AxisFate{axis, detail::minus_infinity} : AxisFate{axis};
  if (is_any<ops::BatchNorm>(node)) return last ? mixes_steps : AxisFate{.becomes = axis, .follows = true};
  if (is_any<ops::GlobalAverage>(node)) return last ? AxisFate{0} : AxisFate{.fill = 0, .averages = true};
  if (is_any<ops::GroupNorm, ops::WholeBatch>(node)) return mixes_steps;
  if (is_any<ops::MatMul>(node)) return detail::matmul_fate(node, k, axis);
  if (const auto* op = node.as<ops::Attention>()) return detail::attention_fate(node, *op, k, axis);
  if (const auto* op = node.as<ops::Convolution>()) {
    if (op->options.size.rank() == 0) return last ? AxisFate{.fill = 0} : AxisFate{axis};
    return detail::window_fate(op->sizes.window, rank, axis, /*zeros_are_padding=*/true);
  }
  if (const auto* op = node.as<ops::OverlapAdd>()) return detail::window_fate(op->window, rank, axis, true);
  if (const auto* op = node.as<ops::MaxPool>()) return detail::window_fate(op->window, rank, axis, false);
  if (const auto* op = node.as<ops::AveragePool>()) return detail::window_fate(op->window, rank, axis, false);
  if (is_any<ops::Upsample, ops::Resample>(node)) return input[axis] == output[axis] ? AxisFate{axis} : mixes_steps;
  if (const auto* op = node.as<ops::View>()) return detail::view_fate(*op, axis);
  if (const auto* op = node.as<ops::Concatenate>()) return detail::concatenate_fate(node, *op, k, axis);
  if (const auto* op = node.as<ops::Reduce>()) return detail::reduce_fate(*op, axis);
  if (const auto* op = node.as<ops::LstmRecurrence>()) {
    return {.becomes = op->last_state ? AxisFate::gone : 0, .follows = true, .counts_steps = true};
  }
  // A user's operation that keeps the steps sees zeros in the padding, and can ask for each row's length.
  if (axis >= output.rank() || output[axis] != input[axis]) return mixes_steps;
  return {.becomes = axis, .fill = 0, .follows = k == 0 && axis == 0};
}

}  // namespace lockstep::graph
