// Turns a tree of layer types into a `Graph`, once its dynamic extents are known.
#pragma once

#include <set>

#include "lockstep/core/error.hpp"
#include "lockstep/graph/lowering.hpp"

namespace lockstep::graph {

/// A sink that records.
class Builder {
 public:
  template <class Op>
  void add(const Op& op, const ops::Declaration& declaration, std::span<const Value> inputs, const Value& output,
           const Path& path, bool frozen) {
    add({op, Op::name, path.text(), {inputs.begin(), inputs.end()}, output, {}, frozen}, declaration);
  }

  void name(std::string_view name, const Value& value) { graph_.named.emplace(name, value); }

  Graph finish(const Value& output, const Refusal& refusal) {
    if (refusal.happened) {
      throw Error("layer {} cannot take {}: {}", refusal.path.text(), to_string(refusal.given), refusal.problem->text);
    }
    graph_.output = output;
    graph_.lay_out();
    return std::move(graph_);
  }

 private:
  void add(Node node, const ops::Declaration& declaration) {
    for (int v = 0; v < declaration.variable_count; ++v) {
      const ops::VariableSpec& spec = declaration.variables[v];
      std::string name = fmt::format("{}.{}", node.name, spec.name);
      if (spec.shape.size() == Dynamic) {
        const bool words = node.kind == "Embedding";
        throw Error("{} would have the shape {}: give the {}, as in Net net{{{{.{} = 10}}}}", name,
                    to_string(spec.shape), words ? "size of the vocabulary" : "number of classes",
                    words ? "vocabulary" : "classes");
      }
      if (!names_.insert(name).second) throw Error("two variables are named {}: rename one of their layers", name);
      node.variables.push_back(static_cast<int>(graph_.variables.size()));
      graph_.variables.push_back({std::move(name), spec, node.frozen});
    }
    const auto* input = node.as<ops::Input>();
    node.origin = input ? input->slot : graph_.node(node.inputs[0].id).origin;
    node.carried = declaration.carried;
    node.carried_offset = std::exchange(graph_.carried, graph_.carried + node.carried * node.output.folded.size());
    graph_.nodes.push_back(std::move(node));
  }

  Graph graph_;
  std::set<std::string> names_;
};

template <class Root>
Graph build(const Extents& extents) {
  Builder builder;
  Lowering lowering(builder, extents);
  const Value output = lowering.template inside<Root>({});
  return builder.finish(output, lowering.refusal());
}

}  // namespace lockstep::graph
