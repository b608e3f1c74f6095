// Makes a `Model` and its first weights.
#pragma once

#include "lockstep/runtime/model.hpp"

namespace lockstep::detail {

LOCKSTEP_COMPILED Model make_model(graph::Graph (*build)(const graph::Extents&), const NetworkOptions& options,
                                   const char* type) {
  for (const auto& [count, what] : {std::pair{options.classes, "classes"}, {options.vocabulary, "words"}}) {
    if (count < 1 && count != Dynamic) throw Error("a network cannot have {} {}", count, what);
  }
  Model model{[=](std::span<const Dims> inputs) {
                return build({options.classes, inputs, options.vocabulary});
              },
              options.seed, nullptr, type};
  model.weights = std::make_shared<Weights>(model.graph(), options.seed, options.initializer);
  return model;
}

}  // namespace lockstep::detail
