// Writes the table of `summary.hpp`.
#pragma once

#include "lockstep/runtime/summary.hpp"

namespace lockstep {

LOCKSTEP_COMPILED std::string layer_kind(const graph::Node& node) {
  if (const auto* convolution = node.as<ops::Convolution>()) {
    const int rank = convolution->options.size.rank();
    return rank == 0 ? "Dense" : fmt::format("Conv{}d", rank);
  }
  if (const auto* activation = node.as<ops::Activation>()) {
    return activation->kind == ops::Activation::Kind::relu ? "ReLU" : "ELU";
  }
  return std::string(node.kind);
}

LOCKSTEP_COMPILED std::string summarise(const graph::Graph& graph) {
  std::string text;
  const auto row = [&](const std::string& name, const std::string& kind, const std::string& shape, const auto& count) {
    text += fmt::format("{:<32} {:<18} {:<18} {:>10}\n", name, kind, shape, count);
  };
  row("layer", "kind", "shape", "parameters");
  Index total = 0;
  for (const graph::Node& node : graph.nodes) {
    const auto parameters = [&](int v) { return graph.variable(v).spec.is_parameter() ? graph.variable(v).size() : 0; };
    Index own = 0;
    for (const int v : node.variables) own += parameters(v);
    row(node.name, layer_kind(node), to_string(node.output.sample_shape()), own);
    for (const int v : node.variables) {
      const graph::Variable& variable = graph.variable(v);
      const char* kind = !variable.changes() ? "fixed" : variable.spec.is_parameter() ? "trained" : "tracked";
      row("  " + variable.name, fmt::format("  {}", kind), to_string(variable.spec.shape), parameters(v));
    }
    total += own;
  }
  row("total", "", "", total);
  return text;
}

}  // namespace lockstep
