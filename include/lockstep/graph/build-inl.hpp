// Records a graph's nodes and variables, and puts both in an order that depends on the graph alone.
#pragma once

#include <ranges>

#include "lockstep/graph/build.hpp"
#include "lockstep/ops/embedding.hpp"

namespace lockstep::graph {

namespace detail {
/// The ids of the nodes that `roots` need, each after its inputs.
inline std::vector<int> depth_first(const Graph& graph, const std::vector<int>& roots) {
  std::vector<int> order, stack(roots.rbegin(), roots.rend());
  std::vector<char> visits(graph.nodes.size());
  while (!stack.empty()) {
    const int id = stack.back();
    char& count = visits.data()[id];
    if (count == 0) {
      const std::vector<Value>& inputs = graph.node(id).inputs;
      for (const Value& input : std::views::reverse(inputs)) stack.push_back(input.id);
    } else {
      stack.pop_back();
    }
    if (count == 1) order.push_back(id);
    if (count < 2) ++count;
  }
  return order;
}

/// Numbers the variables by their first readers, which decides their first values, and gives each its offset.
inline void lay_out_variables(Graph& graph) {
  std::vector<Variable> sorted;
  std::vector<int> numbers(graph.variables.size(), -1);
  for (Node& node : graph.nodes) {
    for (int& v : node.variables) {
      int& number = numbers.data()[v];
      if (number < 0) number = static_cast<int>(sorted.size()), sorted.push_back(graph.variable(v));
      v = number;
    }
  }
  graph.variables = std::move(sorted);
  FlatLayout& layout = graph.layout = {};
  const auto region = [&](auto belongs) {
    for (Variable& variable : graph.variables) {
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
}  // namespace detail

LOCKSTEP_COMPILED void sort_nodes(Graph& graph) {
  std::vector<int> roots;
  roots.reserve(graph.outputs.size());
  for (const Value& output : graph.outputs) roots.push_back(output.id);
  for (const auto& [name, value] : graph.named) roots.push_back(value.id);
  // Even if nothing reads them, inputs are given and variables are stored.
  std::multimap<std::string_view, int> kept;
  for (const Node& node : graph.nodes) {
    if (node.as<ops::Input>() || !node.variables.empty()) kept.emplace(node.name, node.output.id);
  }
  for (const auto& [name, id] : kept) roots.push_back(id);

  std::vector<Node> sorted;
  std::vector<int> ids(graph.nodes.size());
  for (const int id : detail::depth_first(graph, roots)) {
    Node node = std::move(graph.nodes.data()[id]);
    node.output.id = ids.data()[id] = static_cast<int>(sorted.size());
    for (Value& input : node.inputs) input.id = ids.data()[input.id];
    const auto* input = node.as<ops::Input>();
    node.origin = input ? input->slot : node.inputs.empty() ? 0 : sorted.data()[node.inputs[0].id].origin;
    sorted.push_back(std::move(node));
  }
  graph.nodes = std::move(sorted);
  for (Value& output : graph.outputs) output.id = ids.data()[output.id];
  for (auto& [name, value] : graph.named) value.id = ids.data()[value.id];
}

LOCKSTEP_COMPILED Value output_named(const Graph& graph, std::string_view name) {
  const std::size_t count = graph.named.count(name);
  if (count != 1) throw Error("{} layers are named '{}', but exactly one must be: see summary()", count, name);
  const Value& value = graph.named.find(name)->second;
  if (!value.batched) throw Error("layer {} gives one value for all samples, not one for each", name);
  return value;
}

LOCKSTEP_COMPILED void Builder::name(std::string_view name, const Path& path, const Value& value) {
  graph_.named.emplace(name, value);
  if (const std::string key = path.text(); key != name) graph_.named.emplace(key, value);
}

LOCKSTEP_COMPILED Graph Builder::finish(std::span<const Value> outputs, const Refusal& refusal) {
  if (const Caller& caller = refusal.caller; refusal.happened) {
    throw Error("{}{}layer {} cannot take {}{}: {}", caller.function, caller.function.empty() ? "" : " in ",
                refusal.path.text(), to_string(caller.given), caller.has_other ? " and " + to_string(caller.other) : "",
                refusal.problem->text);
  }
  const bool extends = !graph_.outputs.empty();
  graph_.outputs.assign(outputs.begin(), outputs.end());
  sort_nodes(graph_);
  int next = 0;
  for (const Node& node : graph_.nodes) next = std::max(next, node.number + 1);
  for (Node& node : graph_.nodes) {
    if (node.number >= 0) continue;
    node.number = next++;
    node.carried_offset = std::exchange(graph_.carried, graph_.carried + node.carried * node.output.folded.size());
  }
  if (!extends) detail::lay_out_variables(graph_);
  return std::move(graph_);
}

LOCKSTEP_COMPILED Node& Builder::record(std::any op, const Application& application) {
  Node& node = graph_.nodes.emplace_back(Node{.operation = std::move(op),
                                              .kind = {},
                                              .name = application.path.text(),
                                              .inputs = {application.inputs.begin(), application.inputs.end()},
                                              .output = application.output,
                                              .frozen = application.frozen,
                                              .recomputed = application.recomputed,
                                              .carried = application.declaration.carried});
  for (const ops::VariableSpec& spec : *application.declaration.variables) {
    const std::string key =
        fmt::format("{}{}{}", node.name, node.name.empty() || spec.name.empty() ? "" : ".", spec.name);
    if (spec.shape.size() == Dynamic) {
      const bool words = node.as<ops::Embedding>() != nullptr;
      throw Error("{} would have the shape {}: give the {}, as in Net net{{{{.{} = 10}}}}", key, to_string(spec.shape),
                  words ? "size of the vocabulary" : "number of classes", words ? "vocabulary" : "classes");
    }
    const auto [entry, is_new] = variables_.emplace(key, static_cast<int>(graph_.variables.size()));
    if (is_new) graph_.variables.push_back({key, spec, node.frozen});
    if (!is_new && (!application.shares || graph_.variable(entry->second).spec.shape != spec.shape)) {
      throw Error("two variables are named {}: rename one of their layers", key);
    }
    if (is_new && application.shares) throw Error("{}: {}", key, problem::name_is_shared_with_other_variables.text);
    node.variables.push_back(entry->second);
  }
  return node;
}

}  // namespace lockstep::graph
