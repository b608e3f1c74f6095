// Finds the patterns that kernels can fuse, and the views that need no copy.
#pragma once

#include <ranges>

#include "lockstep/graph/fusion.hpp"
#include "lockstep/ops/built_in.hpp"

namespace lockstep::graph {

namespace detail {
/// How often each node's output is read on the way to the graph's outputs. Being one of those counts too.
inline std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.nodes.size());
  for (const Value& output : graph.outputs) ++readers.data()[output.id];
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (readers.data()[node.output.id] == 0) continue;
    for (const Value& input : node.inputs) ++readers.data()[input.id];
  }
  return readers;
}

inline bool same_extents(Value a, Value b) {
  return a.shape == b.shape && a.folded == b.folded && a.batched == b.batched;
}

inline bool is_shortcut(const Node& node) {
  const auto* sum = node.as<ops::Elementwise>();
  return sum && sum->formula.function == ops::Formula::Function::add && node.inputs.size() == 2 &&
         same_extents(node.inputs[0], node.output) && same_extents(node.inputs[1], node.output);
}

/// Appends the node if it can follow what is there.
inline bool extend(FusedConvolution& fused, const Node& node, const FusionRules& rules) {
  const auto put = [&](const Node*& stage) {
    stage = &node;
    return true;
  };
  const auto* activation = node.as<ops::Activation>();
  if (fused.pool || (fused.after && !fused.after->as<ops::Activation>()->is_simple())) return false;
  if (fused.add)
    return !fused.after && activation && activation->function == ops::Activation::Kind::relu && put(fused.after);
  if (const auto* max = node.as<ops::MaxPool>()) return FusedConvolution::can_take(*max) && put(fused.pool);
  if (fused.after) return false;
  if (is_shortcut(node)) return rules.shortcuts && (fused.convolution || fused.norm) && put(fused.add);
  if (activation && !activation->is_simple()) return (fused.convolution || fused.norm) && put(fused.after);
  if (activation) return put(fused.before || fused.norm ? fused.after : fused.before);
  if (fused.norm) return false;
  if (node.as<ops::BatchNorm>()) return put(fused.norm);
  return !fused.before && !fused.convolution && node.as<ops::Convolution>() && put(fused.convolution);
}

inline bool is_elementwise(const Node& node) { return node.as<ops::Elementwise>() || node.as<ops::Activation>(); }

/// Adds the node to the group that computes its input `k`, if their kernel can run both.
inline bool join(std::vector<NodeGroup>& groups, const Node& node, std::size_t k, const FusionRules& rules) {
  const auto found = std::ranges::find(groups.rbegin(), groups.rend(), node.inputs[k], &NodeGroup::output);
  if (found == groups.rend()) return false;
  if (found->kind == NodeGroup::Kind::convolution) {
    if (!extend(found->fused, node, rules)) return false;
  } else if (found->kind != NodeGroup::Kind::elementwise || !rules.elementwise || !is_elementwise(node) ||
             std::ssize(found->nodes) == NodeGroup::longest_chain || !same_extents(node.output, found->output())) {
    return false;
  }
  std::rotate(groups.rbegin(), found, found + 1);  // nothing else reads the group, so it can wait for the other input
  groups.back().nodes.push_back(&node);
  if (node.inputs.size() == 2) groups.back().inputs.push_back(node.inputs[1 - k]);
  return true;
}

inline NodeGroup start_group(const Node& node, const FusionRules& rules) {
  NodeGroup group{.nodes = {&node}, .inputs = node.inputs};
  if (rules.convolutions && extend(group.fused, node, rules)) {
    group.kind = NodeGroup::Kind::convolution;
  } else if (is_elementwise(node)) {
    group.kind = NodeGroup::Kind::elementwise;
  }
  return group;
}

/// Makes a view an alias if every reader can take its strides, under the shape that it sees.
inline void try_alias(NodeGroup& view, std::span<NodeGroup> later, const Graph& graph) {
  if (std::ranges::find(graph.outputs, view.output().id, &Value::id) != graph.outputs.end()) return;
  const TensorLayout layout = view.first().as<ops::View>()->of(view.layouts[0]);
  std::vector<std::pair<TensorLayout*, TensorLayout>> changes;
  for (NodeGroup& reader : later) {
    for (std::size_t k = 0; k < reader.inputs.size(); ++k) {
      if (reader.inputs[k].id != view.output().id) continue;
      const std::optional<TensorLayout> seen = layout.reshaped(reader.layouts[k].extents);
      if (!seen || !(reader.first().takes_views || reader.kind == NodeGroup::Kind::elementwise)) return;
      changes.emplace_back(&reader.layouts[k], *seen);
    }
  }
  for (const auto& [place, seen] : changes) *place = seen;
  view.is_alias = true;
}
}  // namespace detail

LOCKSTEP_COMPILED std::vector<NodeGroup> group_nodes(const Graph& graph, Index batch, const FusionRules& rules) {
  const std::vector<int> readers = detail::count_readers(graph);
  std::vector<NodeGroup> groups;
  for (const Node& node : graph.nodes) {
    if (readers.data()[node.output.id] == 0) continue;
    bool joined = false;
    for (std::size_t k = node.inputs.size(); !joined && k-- > 0;) {
      joined = readers.data()[node.inputs[k].id] == 1 && detail::join(groups, node, k, rules);
    }
    if (!joined) groups.push_back(detail::start_group(node, rules));
    for (const int variable : node.variables) groups.back().variables.push_back(variable);
  }
  for (NodeGroup& group : groups) {
    for (const Value& input : group.inputs) group.layouts.push_back(input.dense(batch));
  }
  for (auto group = groups.begin(); rules.elementwise && group != groups.end(); ++group) {
    if (group->first().as<ops::View>()) detail::try_alias(*group, {group + 1, groups.end()}, graph);
  }
  return groups;
}

}  // namespace lockstep::graph
