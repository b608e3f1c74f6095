// Turns a network's layer types into a `Graph`, once its dynamic extents are known.
#pragma once

#include "lockstep/core/error.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/lowering.hpp"

namespace lockstep::graph {

/// The sink of a `Lowering` that records the graph.
class Builder {
 public:
  /// Adds to a finished graph, if it is given one.
  explicit Builder(Graph start = {}) : graph_(std::move(start)) {}

  template <class Op>
  void add(const Op& op, const Application& application) {
    Node& node = record(op, application);
    node.kind = Op::name;
    node.constant = requires { requires Op::constant; };
    node.takes_views = requires { requires Op::takes_views; };
    if constexpr (requires { op.kind(); }) node.kind = op.kind();
    if constexpr (requires { op.settings(); }) {
      node.settings = op.settings();
    } else if constexpr (std::is_empty_v<Op>) {
      node.settings = "";
    }
  }

  LOCKSTEP_COMPILED void name(std::string_view name, const Path& path, const Value& value);

  /// Throws if the walk has refused a layer.
  LOCKSTEP_COMPILED Graph finish(std::span<const Value> outputs, const Refusal& refusal);

 private:
  LOCKSTEP_COMPILED Node& record(std::any op, const Application& application);

  Graph graph_;
  std::map<std::string, int> variables_;  // by key
};

/// Puts the nodes in the order in which a depth-first walk from the outputs finishes them, and drops those that neither
/// an output nor a named layer needs. So the order in which a compiler evaluates `f(x) + g(x)` changes nothing.
LOCKSTEP_COMPILED void sort_nodes(Graph& graph);

/// Throws unless exactly one layer has this name or key.
LOCKSTEP_COMPILED Value output_named(const Graph& graph, std::string_view name);

template <class Root, class Sink = Builder>
Graph build(const Extents& extents) {
  Sink builder;
  Lowering lowering(builder, extents);
  const Value outputs = lowering.template inside<Root>({});
  return builder.finish(lowering.members(outputs), lowering.refusal());
}

}  // namespace lockstep::graph

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/graph/build-inl.hpp"
#endif
