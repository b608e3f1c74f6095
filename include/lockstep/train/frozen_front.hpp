// Cuts a network behind its frozen layers, so that the rest can train on their stored output.
#pragma once

#include <set>

#include "lockstep/runtime/model.hpp"

namespace lockstep::detail {

/// The name under which a model of `taking_features` gives its frozen layers' output.
inline constexpr std::string_view frozen_output = "frozen features";

/// The id of the one frozen node through which all that learns sees the input, or else `Value::none`.
inline int end_of_frozen_front(const graph::Graph& graph) {
  std::vector<bool> is_in_front;
  std::set<int> read_from_behind;
  for (const graph::Node& node : graph.nodes) {
    const auto in_front = [&](const graph::Value& input) { return is_in_front[static_cast<std::size_t>(input.id)]; };
    const bool belongs = node.as<ops::Input>() || (node.frozen && std::ranges::all_of(node.inputs, in_front));
    for (const graph::Value& input : node.inputs) {
      if (!belongs && in_front(input)) read_from_behind.insert(input.id);
    }
    is_in_front.push_back(belongs);
  }
  const bool is_cut = read_from_behind.size() == 1 && graph.node(*read_from_behind.begin()).frozen;
  return is_cut ? *read_from_behind.begin() : graph::Value::none;
}

/// The nodes behind node `cut`, with an input in its place. All the variables stay, at their offsets.
inline graph::Graph graph_behind(graph::Graph graph, int cut) {
  std::vector<bool> is_needed(graph.nodes.size());
  const auto need = [&](const graph::Value& value) { is_needed[static_cast<std::size_t>(value.id)] = true; };
  graph::Node& features = graph.nodes.data()[cut];
  const Dims shape = features.output.sample_shape();
  features = graph::Node{.operation = ops::Input{.shape = shape},
                         .kind = ops::Input::name,
                         .name = "features",
                         .inputs = {},
                         .output = {cut, shape},
                         .number = features.number};
  std::ranges::for_each(graph.outputs, need);
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    if (is_needed[id]) std::ranges::for_each(graph.nodes[id].inputs, need);
  }

  std::vector<graph::Node> nodes;
  std::vector<int> new_ids(graph.nodes.size());
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    if (!is_needed[id]) continue;
    graph::Node& node = nodes.emplace_back(std::move(graph.nodes[id]));
    node.output.id = new_ids[id] = static_cast<int>(nodes.size()) - 1;
    for (graph::Value& input : node.inputs) input.id = new_ids.data()[input.id];
  }
  for (graph::Value& output : graph.outputs) output.id = new_ids.data()[output.id];
  graph.nodes = std::move(nodes);
  graph.named.clear();
  return graph;
}

/// The same model and weights, with two additions if its first layers are frozen. Given a `clip`, it also has the
/// output `frozen_output`. Given a sample of that output's shape, it runs only the layers behind. So a learner trains
/// on features, while its checkpoints and its run describe the whole network.
inline Model taking_features(Model model, const Dims& clip) {
  const graph::Graph whole = model.graph({&clip, 1});
  const int cut = end_of_frozen_front(whole);
  if (cut == graph::Value::none) return model;
  const Dims features = whole.node(cut).output.sample_shape();
  model.build = [=, build = model.build, head = graph_behind(whole, cut)](std::span<const Dims> inputs) {
    if (!inputs.empty() && inputs[0] == features && features != clip) return head;
    graph::Graph graph = build(inputs);
    if (!inputs.empty() && inputs[0] == clip) graph.named.emplace(frozen_output, graph.node(cut).output);
    return graph;
  };
  return model;
}

}  // namespace lockstep::detail
