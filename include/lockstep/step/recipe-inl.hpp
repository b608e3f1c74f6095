// Checks and describes a `Recipe`.
#pragma once

#include "lockstep/step/recipe.hpp"

namespace lockstep {

LOCKSTEP_COMPILED void Recipe::check() const {
  for (const LossTerm& term : losses) {
    if (!(term.weight >= 0 && term.weight < 1e30))
      throw Error("the loss '{}' cannot have the weight {}", term.name, term.weight);
    if (losses.size() == 1 || (!term.name.empty() && std::ranges::count(losses, term.name, &LossTerm::name) == 1))
      continue;
    throw Error("each of several losses needs a name of its own, and '{}' is not one", term.name);
  }
}

LOCKSTEP_COMPILED std::string Recipe::description() const {
  const auto on = [](const LayerNames& layers) {
    std::string names;
    for (const std::string& layer : layers) names += (names.empty() ? " on " : " ") + layer;
    return names;
  };
  std::string text;
  for (const LossTerm& term : losses) {
    text += (text.empty() ? "" : "; ") + term.description;
    if (!term.name.empty() || term.weight != 1) text += fmt::format(", as {} with weight {}", term.name, term.weight);
  }
  for (const OptimizerSettings::Group& group : optimizers.groups) {
    text += fmt::format("; {}{}, learning_rate={}, l2={}, {}", group.name, on(group.layers), group.learning_rate,
                        group.l2, group.settings);
  }
  for (const OptimizerSettings::Clip& clip : optimizers.clips)
    text += fmt::format("; clip_values{}={}", on(clip.layers), clip.limit);
  if (optimizers.accumulate > 1) text += fmt::format("; accumulate={}", optimizers.accumulate);
  return text + fmt::format("; clip_norm={}; average={}", optimizers.max_norm, optimizers.average_decay);
}

}  // namespace lockstep
