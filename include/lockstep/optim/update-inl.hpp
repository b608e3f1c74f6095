// Finds which optimizer and which limit apply to each span of the flat buffer.
#pragma once

#include "lockstep/optim/update.hpp"

namespace lockstep::detail {

inline bool is_among(const graph::Variable& variable, const LayerNames& layers) {
  for (const std::string& layer : layers) {
    if (graph::lies_under(variable.name, layer)) return true;
  }
  return layers.empty();
}

LOCKSTEP_COMPILED std::vector<UpdateSpan> update_spans(const OptimizerSettings& settings, const Weights& weights) {
  const auto check = [&](const LayerNames& layers) {
    for (const std::string& name : layers) {
      if (name.empty()) throw Error("the optimizer names a layer by the empty name: see summary() for the names");
      bool found = false;
      for (const graph::Variable& variable : weights.variables()) found |= graph::lies_under(variable.name, name);
      if (!found) throw Error("the optimizer names the layer '{}', but no variable lies below it: see summary()", name);
    }
  };
  for (const OptimizerSettings::Group& group : settings.groups) check(group.layers);
  for (const OptimizerSettings::Clip& clip : settings.clips) check(clip.layers);

  std::vector<UpdateSpan> spans;
  for (const ops::Role role : {ops::Role::weight, ops::Role::bias}) {
    for (const graph::Variable& variable : weights.variables()) {
      if (!variable.changes() || variable.spec.role != role) continue;
      UpdateSpan own{variable.offset, weights.layout().changing};
      for (std::size_t g = 0; g < settings.groups.size(); ++g) {
        if (is_among(variable, settings.groups[g].layers)) own.group = g;
      }
      for (const OptimizerSettings::Clip& clip : settings.clips) {
        if (is_among(variable, clip.layers)) own.limit = static_cast<float>(clip.limit);
      }
      if (!spans.empty() && spans.back().group == own.group && spans.back().limit == own.limit) continue;
      if (!spans.empty()) spans.back().end = own.begin;
      spans.push_back(own);
    }
  }
  if (spans.empty()) throw Error("the network has no parameter to train");
  return spans;
}

}  // namespace lockstep::detail
