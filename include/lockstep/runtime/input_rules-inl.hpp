// Finds the `InputRules` of a graph.
#pragma once

#include "lockstep/graph/padding.hpp"
#include "lockstep/ops/built_in.hpp"
#include "lockstep/runtime/input_rules.hpp"

namespace lockstep {

LOCKSTEP_COMPILED InputRules::InputRules(graph::Graph graph, unsigned padded)
    : joined_(graph::follow_lengths(graph, padded).joined), carried_(graph.carried) {
  for (const graph::Node& node : graph.nodes) {
    if (node.inputs.empty() || node.inputs[0].element != ops::Element::id) continue;
    const auto* embedding = node.as<ops::Embedding>();
    const Index entries = embedding ? embedding->entries : node.output.shape.channels();
    Index& limit = id_limits_[node.origin];
    limit = limit == 0 ? entries : std::min(limit, entries);
  }
}

}  // namespace lockstep
