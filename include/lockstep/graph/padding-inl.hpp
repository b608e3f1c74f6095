// Follows padded axes from node to node.
#pragma once

#include <ranges>

#include "lockstep/graph/axis_fate.hpp"
#include "lockstep/graph/build.hpp"
#include "lockstep/graph/padding.hpp"

namespace lockstep::graph {

namespace detail {
class PaddingPass {
 public:
  explicit PaddingPass(Graph& graph) : graph_(graph), axes_(graph.nodes.size()) {}

  Padding run(unsigned padded) {
    const auto written = static_cast<int>(graph_.nodes.size());
    const std::vector<bool> needed = needed_nodes();
    std::vector<Value> cleaned(graph_.nodes.size());  // what stands for a value once its padding is zero
    for (int id = 0; id < written; ++id) {
      if (!needed.begin()[id]) continue;
      for (Value& input : node(id).inputs) {
        if (cleaned.data()[input.id].exists()) input.id = cleaned.data()[input.id].id;
      }
      for (int k = 0; k < std::ssize(node(id).inputs); ++k) {
        for (const ops::PaddedAxis& axis : std::vector(axes_of(node(id).inputs.data()[k]))) follow(id, k, axis);
      }
      const auto* input = node(id).as<ops::Input>();
      if (input && node(id).padding) axes_.data()[id] = {node(id).padding};  // a loss's targets
      if (input && (padded >> input->slot & 1U) != 0)
        axes_.data()[id] = {{input->slot, input->shape.without_front().size(), input->shape[0], input->shape.size()}};
      // Padding that is not finite would reach the weights' gradients, even when multiplied by zero. The caller's may
      // hold NaN, and these functions may make it of zeros.
      using Function = ops::Formula::Function;
      const auto* op = node(id).as<ops::Elementwise>();
      const Function function = op ? op->formula.function : Function::add;
      const bool is_singular =
          function == Function::divide || (function >= Function::power && function <= Function::sqrt);
      if (!(input ? input->element == ops::Element::real : is_singular)) continue;
      Value clean = node(id).output;
      for (const ops::PaddedAxis& axis : std::vector(axes_of(clean))) cleaned.data()[id] = clean = mask(clean, {axis});
    }
    for (Value& output : graph_.outputs) {
      const std::vector<ops::PaddedAxis> axes = axes_of(output);
      for (const ops::PaddedAxis& axis : axes) output = mask(output, {axis});
      result_.has_output_with_several |= axes.size() > 1;
      result_.outputs.push_back(axes.empty() ? ops::PaddedAxis{} : axes[0]);
    }
    sort_nodes(graph_);
    return result_;
  }

 private:
  Node& node(int id) { return graph_.nodes.data()[id]; }
  std::vector<ops::PaddedAxis>& axes_of(const Value& value) { return axes_.data()[value.id]; }

  std::vector<bool> needed_nodes() const {
    std::vector<bool> needed(graph_.nodes.size());
    for (const Value& output : graph_.outputs) needed.begin()[output.id] = true;
    for (const Node& each : std::views::reverse(graph_.nodes)) {
      if (!needed.begin()[each.output.id]) continue;
      for (const Value& input : each.inputs) needed.begin()[input.id] = true;
    }
    return needed;
  }

  /// Adds a node, and returns what stands for `x`.
  Value mask(Value x, const ops::MaskPadding& op) {
    const Node& source = node(x.id);
    Value masked = x;
    masked.id = static_cast<int>(graph_.nodes.size());
    const Value rows{x.id, {x.size() / op.axis.stride, op.axis.stride}};  // so that a register lies within one step
    Node added{.operation = op,
               .kind = op.name,
               .name = source.name,
               .inputs = {rows},
               .output = rows,
               .recomputed = source.recomputed};
    added.output.id = masked.id;
    graph_.nodes.push_back(std::move(added));
    std::vector<ops::PaddedAxis> same = axes_of(x);
    axes_.push_back(std::move(same));
    return masked;
  }

  [[noreturn]] void refuse(int id, const ops::PaddedAxis& padded, const char* cause) {
    throw Error("layer {} ({}) cannot follow the lengths of input {}: {}", node(id).name, node(id).kind, padded.input,
                cause);
  }

  /// The axis of `layout` that the padded one is, or else has been merged into; -1 if it has been split.
  static int find_axis(const TensorLayout& layout, const ops::PaddedAxis& padded) {
    int found = -1;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
      const Index stride = layout.strides[axis], span = stride * layout.extents[axis];
      if (stride == padded.stride && layout.extents[axis] == padded.extent) found = axis;
      if (found < 0 && padded.stride % stride == 0 && span % (padded.stride * padded.extent) == 0) found = axis;
    }
    return found;
  }

  void follow(int id, int k, ops::PaddedAxis padded) {
    const Value input = node(id).inputs.data()[k], output = node(id).output;
    const TensorLayout from = TensorLayout::dense(input.sample_shape()),
                       to = TensorLayout::dense(output.sample_shape());
    const int axis = find_axis(from, padded), folded = input.folded.rank();
    if (axis < 0) refuse(id, padded, "a reshape has split the steps over several axes");
    const bool is_norm = node(id).as<ops::BatchNorm>() != nullptr;
    const AxisFate fate = axis < folded ? AxisFate{.follows = is_norm} : fate_of(node(id), k, axis - folded);
    if (fate.refusal) refuse(id, padded, fate.refusal);
    if (fate.counts_steps && from.extents[axis] != padded.extent)
      refuse(id, padded, "a reshape has merged the steps with another axis");
    if (fate.follows && node(id).padding) refuse(id, padded, "it has two padded axes");
    if (fate.follows) node(id).padding = padded;
    if (fate.fill) {
      const Value masked = mask(input, {padded, *fate.fill, fate.averages});
      node(id).inputs.data()[k] = masked;
    }
    if (axis >= folded && fate.becomes == AxisFate::gone) return;
    const int becomes = axis < folded ? axis : output.folded.rank() + fate.becomes;
    if (to.extents[becomes] != from.extents[axis] + fate.extra)
      return;  // an axis of one step was broadcast, and has no padding
    padded.stride = padded.stride / from.strides[axis] * to.strides[becomes];
    padded.extent += fate.extra, padded.extra += fate.extra;
    padded.sample_size = output.size();
    add(id, padded);
  }

  void add(int id, const ops::PaddedAxis& padded) {
    for (const ops::PaddedAxis& other : axes_.data()[id]) {
      if (other.stride != padded.stride || other.extent != padded.extent) continue;
      if (other.extra != padded.extra) refuse(id, padded, "it joins steps that are shifted against each other");
      if (other.input != padded.input) result_.joined.emplace_back(other.input, padded.input);
      return;
    }
    axes_.data()[id].push_back(padded);
  }

  Graph& graph_;
  std::vector<std::vector<ops::PaddedAxis>> axes_;  // of each node's output
  Padding result_;
};
}  // namespace detail

LOCKSTEP_COMPILED Padding follow_lengths(Graph& graph, unsigned padded) {
  if (padded == 0) return {std::vector<ops::PaddedAxis>(graph.outputs.size())};
  return detail::PaddingPass(graph).run(padded);
}

}  // namespace lockstep::graph
