// Trains all of a pretrained network but its batch norms, whose statistics a small batch would spoil.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep {

namespace detail {
struct NormFreezingBuilder : graph::Builder {
  template <class Op>
  void add(const Op& op, graph::Application application) {
    application.frozen |= std::same_as<Op, ops::BatchNorm>;
    Builder::add(op, application);
  }
};
}  // namespace detail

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
      : model_(detail::make_model(graph::build<Root, detail::NormFreezingBuilder>, options,
                                  typeid(WithFrozenNorms).name())) {
    Weights& from = *start.model().weights;
    for (const graph::Variable& variable : model_.weights->variables()) {
      const graph::Variable& source = from.variable(variable.name);
      detail::check_extents(variable.name, source.spec.shape, variable.spec.shape);
      std::copy_n(from.read() + source.offset, variable.size(), model_.weights->write() + variable.offset);
    }
    model_.weights->set_normalisation(from.normalisation());
  }

  void save(const std::filesystem::path& path) const { save_weights(path, *model_.weights); }

  // For trainers.
  const Model& model() const { return model_; }
  static Inputs inputs(const detail::Batched auto&... batches) { return Net::inputs(batches...); }

 private:
  Model model_;
};

}  // namespace lockstep
