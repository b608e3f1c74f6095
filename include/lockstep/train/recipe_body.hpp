// Describes a `Recipe`.
#pragma once

#include "lockstep/train/recipe.hpp"

namespace lockstep {

LOCKSTEP_COMPILED std::string Recipe::description() const {
  const auto on = [](const LayerNames& layers) {
    std::string names;
    for (const std::string& layer : layers) names += (names.empty() ? " on " : " ") + layer;
    return names;
  };
  std::string text = loss_text;
  for (const UpdatePlan::Group& group : update.groups) {
    text += fmt::format("; {}{}, learning_rate={}, l2={}, {}", group.name, on(group.layers), group.learning_rate,
                        group.l2, group.settings);
  }
  for (const UpdatePlan::Clip& clip : update.clips)
    text += fmt::format("; clip_values{}={}", on(clip.layers), clip.limit);
  return text + fmt::format("; clip_norm={}; average={}", update.max_norm, update.average_decay);
}

}  // namespace lockstep
