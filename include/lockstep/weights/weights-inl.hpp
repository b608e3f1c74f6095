// Makes `Weights`, and draws their first values.
#pragma once

#include "lockstep/weights/weights.hpp"

namespace lockstep {

LOCKSTEP_COMPILED Weights::Weights(const graph::Graph& graph, std::uint64_t seed, const Initializer& standard)
    : Weights(graph.variables, graph.layout) {
  for (Index number = 0; const graph::Variable& variable : variables_) {
    const ops::VariableSpec& spec = variable.spec;
    Initializer initializer = spec.initializer;
    if (initializer.kind == Initializer::Kind::standard) {
      initializer = spec.role == ops::Role::weight ? standard : standard.for_bias();
    }
    initializer.fill({values_.data<float>() + variable.offset, static_cast<std::size_t>(variable.size())},
                     Random(seed).fork(-1).fork(number++), static_cast<double>(spec.fan_in),
                     static_cast<double>(spec.fan_out));
  }
}

LOCKSTEP_COMPILED Weights::Weights(std::vector<graph::Variable> variables, const graph::FlatLayout& layout)
    : variables_(std::move(variables)), layout_(layout), values_(allocate_host(bytes_of<float>(layout_.size))) {}

}  // namespace lockstep
