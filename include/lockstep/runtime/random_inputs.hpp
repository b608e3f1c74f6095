// Seeded inputs for a network with static extents, to check or time it.
#pragma once

#include "lockstep/runtime/input_rules.hpp"

namespace lockstep {

/// Normal floats, and ids in range.
struct RandomInputs {
  Array<std::vector<float>, ops::max_inputs> floats{};  ///< empty for an input of ids
  Array<std::vector<int>, ops::max_inputs> ids{};
  Inputs inputs{};

  RandomInputs(const graph::Graph& graph, Index batch, const Random& random) {
    const InputRules rules(graph);
    Array<const ops::Input*, ops::max_inputs> slots{};
    for (const graph::Node& node : graph.nodes) {
      if (const auto* input = node.as<ops::Input>()) slots[input->slot] = input;
    }
    for (int k = 0; k < ops::max_inputs && slots[k]; ++k) {
      const ops::Input* input = slots[k];
      const bool holds_ids = input->element == ops::Element::id;
      const Dims dims = input->shape.with_front(batch);
      for (Index i = 0; i < dims.size(); ++i) {
        holds_ids ? ids[k].push_back(static_cast<int>(random.fork(k).below(i, rules.id_limit(k))))
                  : floats[k].push_back(static_cast<float>(random.fork(k).normal(i)));
      }
      holds_ids ? inputs.add(ids[k].data(), dims) : inputs.add(floats[k].data(), dims);
    }
  }
  RandomInputs(const RandomInputs&) = delete;
  RandomInputs& operator=(const RandomInputs&) = delete;
};

}  // namespace lockstep
