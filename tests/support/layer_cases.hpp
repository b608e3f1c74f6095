// Small networks that between them hold every layer, option, container and way of fusing.
#pragma once

#include <doctest/doctest.h>

#include "lockstep/runtime/gradient_check.hpp"
#include "support/numbers.hpp"

namespace lockstep::test {

/// A layer from outside the library: x * sigmoid(slope * x), with a learned slope for each channel.
struct SwishOp {
  static constexpr std::string_view name = "Swish";

  constexpr Dims declare(ops::Declaration& declaration) const {
    declaration.add({"slope", {declaration.inputs[0].channels()}, ops::Role::bias, Initializer::constant(1)});
    return declaration.inputs[0];
  }
  constexpr auto output(const auto& c, Index i) const { return c.inputs[0][i] * gate(c, i); }
  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    return c.output_gradient[i] * (gate(c, i) + slope(c, i) * bend(c, i));
  }
  template <class Context>
  constexpr auto variable_gradient(const Context& c, int /*variable*/, Index channel) const {
    typename Context::Value total = 0;
    for (Index i = channel; i < c.rows * c.output_shape.size(); i += c.output_shape.channels()) {
      total += c.output_gradient[i] * c.inputs[0][i] * bend(c, i);
    }
    return total;
  }

 private:
  static constexpr auto slope(const auto& c, Index i) { return c.variables[0][i % c.output_shape.channels()]; }
  static constexpr auto gate(const auto& c, Index i) { return 1 / (1 + std::exp(-slope(c, i) * c.inputs[0][i])); }
  static constexpr auto bend(const auto& c, Index i) { return c.inputs[0][i] * gate(c, i) * (1 - gate(c, i)); }
};
struct Swish : Apply<SwishOp> {};

struct LayerCase {
  std::string name;
  Model (*make)();
  graph::Repertoire repertoire;
};

template <class... Layers>
Model model_of() {
  return Network<Layers...>{}.model();
}

template <class... Layers>
LayerCase case_of(const char* name, Layers... /*layers*/) {
  return {name, model_of<Layers...>, graph::census_of<Sequential<Layers...>>.repertoire};
}

/// A lambda as a layer.
template <class Lambda>
struct LambdaLayer {
  static constexpr auto forward(auto... x) -> decltype(Lambda{}(x...)) { return Lambda{}(x...); }
};
template <class Lambda>
LambdaLayer<Lambda> as_layer(Lambda /*lambda*/) {
  return {};
}

/// Those that bench/peers/known_values.py computes with PyTorch: one for each operation.
std::vector<LayerCase> operation_cases();
/// These too.
std::vector<LayerCase> layer_cases();

/// Each published architecture's kind of block, too large for finite differences but not for the reference.
std::vector<LayerCase> block_cases();

/// The kernels of every case.
template <class B>
KernelMakers<B> case_kernels() {
  KernelMakers<B> makers;
  if constexpr (!is_prebuilt<B>) makers = KernelMakers<B>::built_in();
  makers.template include<SwishOp>();
  return makers;
}

/// Against finite differences.
GradientCheck check_case(const Model& model);

/// Runs one network on a device and on the float64 reference, from the same seeded values. Scales of both signs occur.
class Comparison {
 public:
  Comparison(Model model, Index batch, Mode mode = Mode::differentiation);

  /// Rounds inputs to whole numbers and weights to 32nds. A first layer's sums are then exact in 16 bits, so
  /// rounding flips none of the ReLU and max-pool decisions that follow it.
  Comparison& coarsen();

  /// Outputs, in training and in inference, and all gradients must agree.
  void check(const auto& device, double tolerance) const { check_results(run(device), tolerance); }

 private:
  struct Results {
    Derivatives training;
    std::vector<float> inference;
  };

  template <class Device, class B = typename Device::Backend>
  Results run(const Device& device) const {
    Executor<B> executor(device, model_, case_kernels<B>());
    std::vector<std::size_t> starts{0};
    for (const graph::Value& output : model_.graph().outputs) {
      starts.push_back(starts.back() + static_cast<std::size_t>(output.elements(samples_.inputs.batch)));
    }
    std::vector<float> inference(starts.back());
    std::vector<float*> outputs;
    for (std::size_t k = 0; k + 1 < starts.size(); ++k) outputs.push_back(&inference[starts[k]]);
    executor.predict_all(samples_.inputs, {}, outputs);
    const auto upstream = [](Index i) { return static_cast<float>(Random(9).normal(i)); };
    return {differentiate(executor, samples_.inputs, upstream, mode_), inference};
  }

  void check_results(const Results& actual, double tolerance) const;

  Model model_;
  Mode mode_;
  RandomInputs samples_;
};

}  // namespace lockstep::test
