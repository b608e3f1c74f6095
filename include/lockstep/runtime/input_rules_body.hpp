// Finds the `InputRules` of a graph.
#pragma once

#include "lockstep/runtime/input_rules.hpp"

namespace lockstep {

LOCKSTEP_COMPILED InputRules::InputRules(const graph::Graph& graph) : carried_(graph.carried) {
  Array<Index, ops::max_inputs> steps{};
  for (const graph::Node& node : graph.nodes) {
    if (const auto* input = node.as<ops::Input>()) steps[input->slot] = input->shape[0];
    if (const auto* embedding = node.as<ops::Embedding>()) {
      Index& limit = id_limits_[node.origin];
      limit = limit == 0 ? embedding->entries : std::min(limit, embedding->entries);
    }
    if (node.as<ops::LstmRecurrence>() && node.output.folded.rank() == 0 &&
        node.inputs[0].shape[0] != steps[node.origin]) {
      resampled_[node.origin] = node.name;
    }
  }
}

}  // namespace lockstep
