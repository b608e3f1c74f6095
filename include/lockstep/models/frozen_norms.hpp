// Trains all of a pretrained network but its batch norms, whose statistics a small batch would spoil.
#pragma once

#include "lockstep/infer/network_type.hpp"

namespace lockstep {

template <class Net>
class WithFrozenNorms;

namespace detail {
inline graph::Graph with_frozen_norms(graph::Graph graph) {
  for (graph::Node& node : graph.nodes) {
    if (!node.as<ops::BatchNorm>()) continue;
    node.frozen = true;
    for (const int v : node.variables) graph.variables.data()[v].frozen = true;
  }
  // A builder lays the variables out anew for a graph that has no outputs yet.
  const std::vector<graph::Value> outputs = std::exchange(graph.outputs, {});
  return graph::Builder(std::move(graph)).finish(outputs, {});
}

template <class Net>
struct GraphOf<WithFrozenNorms<Net>> {
  static graph::Graph build(const graph::Extents& extents) { return with_frozen_norms(GraphOf<Net>::build(extents)); }
};
}  // namespace detail

/// Gives each of `to`'s variables the values of the one with its key, and takes over the normalisation.
inline void copy_weights(Weights& from, Weights& to) {
  for (const graph::Variable& variable : to.variables()) {
    const graph::Variable& source = from.variable(variable.name);
    detail::check_extents(variable.name, source.spec.shape, variable.spec.shape);
    std::copy_n(from.read() + source.offset, variable.size(), to.write() + variable.offset);
  }
  to.set_normalisation(from.normalisation());
}

/// `Net` as if each of its batch norms were `Frozen`. A trainer takes it in place of a network, and `Net` loads its
/// file.
template <class Net>
class WithFrozenNorms {
 public:
  using Root = typename Net::Root;
  using Output = typename Net::Output;
  using OutputBatch = typename Net::OutputBatch;

  /// Starts from a copy of the variables of a network that has the same keys and shapes.
  WithFrozenNorms(const auto& start, const NetworkOptions& options)
      : model_(detail::make_model(build, options, typeid(WithFrozenNorms).name())) {
    copy_weights(*start.model().weights, *model_.weights);
  }

  void save(const std::filesystem::path& path) const { save_weights(path, *model_.weights); }

  // For trainers.
  const Model& model() const { return model_; }
  static Inputs inputs(const detail::Batched auto&... batches) { return Net::inputs(batches...); }

 private:
  static graph::Graph build(const graph::Extents& extents) {
    return detail::with_frozen_norms(graph::build<Root>(extents));
  }

  Model model_;
};

}  // namespace lockstep
