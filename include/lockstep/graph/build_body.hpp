// What `Builder` does whatever the operation.
#pragma once

#include <algorithm>

#include "lockstep/graph/build.hpp"

namespace lockstep::graph {

LOCKSTEP_COMPILED void Builder::name(std::string_view name, const Value& value) { graph_.named.emplace(name, value); }

LOCKSTEP_COMPILED Graph Builder::finish(const Value& output, const Refusal& refusal) {
  if (refusal.happened) {
    throw Error("layer {} cannot take {}: {}", refusal.path.text(), to_string(refusal.given), refusal.problem->text);
  }
  graph_.output = output;
  lay_out();
  return std::move(graph_);
}

LOCKSTEP_COMPILED void Builder::record(std::any op, std::string_view kind, const ops::Declaration& declaration,
                                       std::span<const Value> inputs, const Value& output, const Path& path,
                                       bool frozen) {
  Node node{std::move(op), kind, path.text(), {inputs.begin(), inputs.end()}, output, {}, frozen};
  for (int v = 0; v < declaration.variable_count; ++v) {
    const ops::VariableSpec& spec = declaration.variables[v];
    std::string name = fmt::format("{}.{}", node.name, spec.name);
    if (spec.shape.size() == Dynamic) {
      const bool words = node.kind == "Embedding";
      throw Error("{} would have the shape {}: give the {}, as in Net net{{{{.{} = 10}}}}", name, to_string(spec.shape),
                  words ? "size of the vocabulary" : "number of classes", words ? "vocabulary" : "classes");
    }
    if (std::ranges::find(graph_.variables, name, &Variable::name) != graph_.variables.end()) {
      throw Error("two variables are named {}: rename one of their layers", name);
    }
    node.variables.push_back(static_cast<int>(graph_.variables.size()));
    graph_.variables.push_back({std::move(name), spec, node.frozen});
  }
  const auto* input = node.as<ops::Input>();
  node.origin = input ? input->slot : graph_.node(node.inputs[0].id).origin;
  node.carried = declaration.carried;
  node.carried_offset = std::exchange(graph_.carried, graph_.carried + node.carried * node.output.folded.size());
  graph_.nodes.push_back(std::move(node));
}

LOCKSTEP_COMPILED void Builder::lay_out() {
  FlatLayout& layout = graph_.layout;
  const auto region = [&](auto belongs) {
    for (Variable& variable : graph_.variables) {
      if (!belongs(variable)) continue;
      variable.offset = layout.size;
      layout.size += round_up(variable.size(), FlatLayout::alignment);
    }
    return layout.size;
  };
  layout.weights = region([](const Variable& v) { return v.changes() && v.spec.role == ops::Role::weight; });
  layout.trained = region([](const Variable& v) { return v.changes() && v.spec.role == ops::Role::bias; });
  layout.changing = region([](const Variable& v) { return v.changes() && !v.spec.is_parameter(); });
  region([](const Variable& v) { return !v.changes(); });
}

}  // namespace lockstep::graph
