// Lower learning rates for a pretrained network's earlier layers, whose features are the more general.
#pragma once

#include "lockstep/graph/graph.hpp"
#include "lockstep/optim/optimizer_settings.hpp"

namespace lockstep {

struct LayerwiseDecay {
  double factor = 0.75;  ///< of each group's rate over that of the group after it
  Index groups = 12;     ///< of equally many variables; twelve are about one for each block of a ViT
  LayerNames head{};     ///< these layers are in no group, and have the whole rate
};

/// Cuts the variables that learn into groups, in the order in which the network reads them, and gives each group a copy
/// of `optimizer` with its own rate. The last group has `factor` times the head's.
template <class Optimizer>
Optimizers<Optimizer> with_layerwise_decay(Optimizer optimizer, const std::vector<graph::Variable>& variables,
                                           const LayerwiseDecay& decay = {}) {
  if (!(decay.factor > 0 && decay.factor <= 1) || decay.groups < 1) {
    throw Error("layer-wise decay needs a factor above 0 and at most 1, and a group or more, not {} and {}",
                decay.factor, decay.groups);
  }
  LayerNames body;
  for (const graph::Variable& variable : variables) {
    bool is_in_head = false;
    for (const std::string& layer : decay.head) is_in_head |= graph::lies_under(variable.name, layer);
    if (variable.changes() && variable.spec.is_parameter() && !is_in_head) body.push_back(variable.name);
  }
  Optimizers<Optimizer> result{optimizer};
  const auto start = [&](Index group) { return body.begin() + share_start(std::ssize(body), group, decay.groups); };
  for (Index group = decay.groups; group-- > 0;) {
    if (start(group) == start(group + 1)) continue;
    optimizer.learning_rate *= decay.factor;
    result = result.on(LayerNames(start(group), start(group + 1)), optimizer);
  }
  return result;
}

}  // namespace lockstep
