// Writes the table of `summary.hpp`.
#pragma once

#include "lockstep/runtime/summary.hpp"

namespace lockstep {

LOCKSTEP_COMPILED std::string summarise(const graph::Graph& graph) {
  std::string text;
  const auto row = [&](const std::string& name, const std::string& kind, const std::string& shape, const auto& count) {
    text += fmt::format("{:<32} {:<18} {:<18} {:>10}\n", name, kind, shape, count);
  };
  row("layer", "kind", "shape", "parameters");
  Index total = 0;
  int listed = 0;  // variables are numbered by their first readers, and a shared one stands there alone
  for (const graph::Node& node : graph.nodes) {
    const auto parameters = [&](int v) { return graph.variable(v).spec.is_parameter() ? graph.variable(v).size() : 0; };
    Index own = 0;
    for (const int v : node.variables) own += v >= listed ? parameters(v) : 0;
    row(node.name, std::string(node.kind), to_string(node.output.sample_shape()), own);
    for (const int v : node.variables) {
      if (v < listed) continue;
      const graph::Variable& variable = graph.variable(listed++);
      const char* kind = !variable.changes() ? "fixed" : variable.spec.is_parameter() ? "trained" : "tracked";
      row("  " + variable.name, fmt::format("  {}", kind), to_string(variable.spec.shape), parameters(v));
    }
    total += own;
  }
  row("total", "", "", total);
  return text;
}

}  // namespace lockstep
