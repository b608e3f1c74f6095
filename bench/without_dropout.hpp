// Takes a training step that PyTorch can repeat, although the two libraries draw different dropout masks.
#pragma once

#include "lockstep/lockstep.hpp"

namespace bench {
using namespace lockstep;

/// A trainer whose step subtracts the gradient from the weights, with dropout and stochastic depth at a rate of 0.
template <class Net>
Trainer<Net> trainer_without_dropout(Net& net) {
  Model model = net.model();
  model.build = [build = model.build](std::span<const Dims> inputs) {
    graph::Graph graph = build(inputs);
    for (graph::Node& node : graph.nodes) {
      if (node.as<ops::Dropout>()) node.operation = ops::Dropout{.rate = 0};
      if (node.as<ops::DropRow>()) node.operation = ops::DropRow{.rate = 0};
    }
    return graph;
  };
  const Recipe recipe = Recipe::of(SoftmaxCrossEntropy{}, SGD{.learning_rate = 1});
  return {net, make_learner(CpuDevice{}, model, recipe, Makers<cpu::Backend>{})};
}

}  // namespace bench
