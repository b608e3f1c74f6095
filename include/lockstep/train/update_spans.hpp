// Finds which optimizer and which limit apply to each span of the flat buffer.
#pragma once

#include "lockstep/train/update.hpp"

namespace lockstep::detail {

inline bool is_among(const graph::Variable& variable, const LayerNames& layers) {
  return layers.empty() ||
         std::ranges::any_of(layers, [&](const std::string& name) { return variable.is_below(name); });
}

LOCKSTEP_COMPILED std::vector<UpdateSpan> update_spans(const UpdatePlan& plan, const Weights& weights) {
  const auto check = [&](const LayerNames& layers) {
    for (const std::string& name : layers) {
      if (std::ranges::any_of(weights.variables(), [&](const graph::Variable& v) { return v.is_below(name); }))
        continue;
      throw Error("the optimizer names the layer '{}', but no variable lies below it: see summary()", name);
    }
  };
  for (const UpdatePlan::Group& group : plan.groups) check(group.layers);
  for (const UpdatePlan::Clip& clip : plan.clips) check(clip.layers);

  std::vector<UpdateSpan> spans;
  for (const ops::Role role : {ops::Role::weight, ops::Role::bias}) {
    for (const graph::Variable& variable : weights.variables()) {
      if (!variable.changes() || variable.spec.role != role) continue;
      UpdateSpan own{variable.offset, weights.layout().changing};
      for (std::size_t g = 0; g < plan.groups.size(); ++g) {
        if (is_among(variable, plan.groups[g].layers)) own.group = g;
      }
      for (const UpdatePlan::Clip& clip : plan.clips) {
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
