// Joins losses to a network's graph.
#pragma once

#include "lockstep/graph/padding.hpp"
#include "lockstep/loss/term.hpp"

namespace lockstep {

LOCKSTEP_COMPILED std::vector<int> first_outputs(std::span<const LossTerm> terms, std::size_t outputs) {
  std::vector<int> counts, firsts;
  for (const LossTerm& term : terms) counts.push_back(term.outputs);
  for (int t = 0; t < std::ssize(terms); ++t)
    firsts.push_back(detail::first_output(counts, t, static_cast<int>(outputs)));
  if (firsts[0] < 0) throw Error("the network has {} outputs, and its losses must read each of them", outputs);
  return firsts;
}

LOCKSTEP_COMPILED graph::Graph add_losses(graph::Graph graph, std::span<const LossTerm> terms, Index whole_batch,
                                          unsigned padded) {
  const std::vector<graph::Value> outputs = graph.outputs;
  const std::vector<int> firsts = first_outputs(terms, outputs.size());
  const auto nodes = static_cast<int>(graph.nodes.size());
  std::vector<ops::PaddedAxis> padding;
  if (padded != 0) {
    graph::Graph network = graph;
    padding = graph::follow_lengths(network, padded).outputs;
  }
  graph::Builder builder(std::move(graph));
  LossTerm::Lowering lowering(builder, {.whole_batch = whole_batch}, nodes);
  std::vector<graph::Value> results;
  for (int t = 0; const LossTerm& term : terms) {
    const std::span own(outputs.data() + firsts.data()[t], static_cast<std::size_t>(term.outputs));
    const graph::Value scored =
        !term.lower ? own[0] : lowering.in_own_scope(term.name.empty() ? std::string_view("loss") : term.name, [&] {
          return term.lower(lowering, own, ops::max_inputs + t);
        });
    for (const graph::Value& value : lowering.members(scored)) results.push_back(value);
    ++t;
  }
  graph::Graph whole = builder.finish(results, lowering.refusal());
  for (graph::Node& node : whole.nodes) {  // targets are padded as the output that they belong to is
    const auto* targets = node.as<ops::Input>();
    if (padded == 0 || !targets || targets->slot < ops::max_inputs) continue;
    const auto k = static_cast<std::size_t>(firsts.data()[targets->slot - ops::max_inputs]);
    const Index row = outputs[k].size() / node.output.size();
    if (padding[k].stride >= row) node.padding = padding[k].in_units_of(row);
  }
  return whole;
}

}  // namespace lockstep
