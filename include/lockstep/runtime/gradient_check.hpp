// Tests a network's backward pass against finite differences, in float64.
#pragma once

#include "lockstep/runtime/network.hpp"
#include "lockstep/runtime/random_inputs.hpp"
#include "lockstep/runtime/reference.hpp"

namespace lockstep {

/// One training pass, forward and backward, without a loss or an update.
struct Derivatives {
  std::vector<double> output;  ///< all outputs, one after another
  std::vector<std::vector<double>> inputs;
  std::vector<double> variables;  ///< laid out as the flat buffer; for a statistic, its change
};

/// The output's gradient is `upstream(i)`. Without `upstream` only the forward pass runs.
template <class B>
Derivatives differentiate(Executor<B>& executor, const Inputs& inputs, const std::function<float(Index)>& upstream,
                          Mode mode = Mode::differentiation) {
  using Stored = typename B::Activation;
  B& backend = executor.backend;
  const Index changing = executor.model.weights->layout().changing;
  const Buffer gradients = backend.allocate(upstream ? bytes_of<typename B::Real>(changing) : 0);
  executor.admit(inputs, mode);
  Program<B>& program = executor.program({inputs.batch, inputs.shapes, mode, inputs.padded()});
  executor.prepare(program, inputs, {}, 0, gradients.data<typename B::Real>());
  program.forward();
  Derivatives result;
  for (std::size_t k = 0; k < program.output_count(); ++k) {
    const auto output = program.output(k);
    std::vector<Stored> seed;
    for (const double y : download<double>(backend, output.values, output.dims.size())) {
      if (upstream) seed.push_back(static_cast<Stored>(upstream(std::ssize(result.output))));
      result.output.push_back(y);
    }
    backend.copy(output.gradient, seed.data(), bytes_of<Stored>(std::ssize(seed)));
  }
  if (!upstream) return result;

  for (int k = 0; k < inputs.count; ++k) result.inputs.emplace_back(inputs.batch * inputs.shapes[k].size());
  program.backward([&](const graph::Launch& /*launch*/, const graph::NodeGroup& group, const Addresses<B>& at) {
    if (const auto* input = group.first().as<ops::Input>()) {
      result.inputs.data()[input->slot] =
          download<double>(backend, at.output_gradient, inputs.batch * input->shape.size());
    }
  });
  result.variables = download<double>(backend, gradients.data<typename B::Real>(), changing);
  return result;
}

struct GradientCheckOptions {
  Index batch = 3;
  Index probes = 24;  ///< elements tried in each input and variable
  std::uint64_t seed = 0;
};

class GradientCheck {
 public:
  void add(const std::string& where, double measured, double claimed) {
    largest_ = std::max(largest_, std::abs(measured));
    if (ops::beats(std::abs(measured - claimed), gap_)) gap_ = std::abs(measured - claimed), worst_ = where;
  }

  /// The largest, relative to the largest gradient.
  double error() const { return gap_ / largest_; }
  /// Where it is.
  const std::string& worst() const { return worst_; }
  /// Not if every gradient was zero, or every probe straddled a kink.
  bool passed() const { return error() < 1e-5; }

 private:
  double gap_ = 0, largest_ = 0;
  std::string worst_;
};

namespace detail {

template <class B>
GradientCheck check_gradients(const Model& model, const KernelMakers<B>& makers, const GradientCheckOptions& options) {
  Weights& weights = *model.weights;
  const Random random(options.seed);
  const auto normal = [&](Index stream, Index i) { return static_cast<float>(random.fork(stream).normal(i)); };
  for (const graph::Variable& variable : weights.variables()) {  // away from special values such as 0 and 1
    float* values = weights.write() + variable.offset;
    for (Index i = 0; variable.spec.is_parameter() && i < variable.size(); ++i) {
      values[i] += 0.2F * normal(-1, variable.offset + i);
    }
  }
  RandomInputs samples(model.graph(), options.batch, random);
  const Inputs& inputs = samples.inputs;
  Executor<B> executor(ReferenceDevice{}, model, makers);
  const auto upstream = [&](Index i) { return normal(-2, i); };
  const Derivatives claimed = differentiate(executor, inputs, upstream);
  const auto objective = [&] {
    weights.write();
    double total = 0;
    for (Index i = 0; const double y : differentiate(executor, inputs, {}).output) total += y * upstream(i++);
    return total;
  };

  GradientCheck check;
  const double centre = objective();
  const auto probe = [&](const std::string& name, float* values, const double* gradient, Index size) {
    for (Index n = 0; n < std::min(size, options.probes); ++n) {
      const Index i = size <= options.probes ? n : random.fork(-3).below(n, size);
      const float kept = values[i];
      const auto slope = [&](float step) {
        values[i] = kept + step * std::max(1.0F, std::abs(kept));
        const double result = (objective() - centre) / (double{values[i]} - kept);
        values[i] = kept;
        return result;
      };
      const double right = slope(0x1p-20F), left = slope(-0x1p-20F), measured = (left + right) / 2;
      if (std::abs(right - left) > 1e-3 * std::max(1.0, std::abs(measured))) continue;
      check.add(fmt::format("{}[{}]", name, i), measured, gradient[i]);
    }
  };
  for (int k = 0; k < inputs.count; ++k) {
    probe(fmt::format("input {}", k), samples.floats[k].data(), claimed.inputs.data()[k].data(),
          std::ssize(samples.floats[k]));
  }
  for (const graph::Variable& variable : weights.variables()) {
    if (!variable.changes() || !variable.spec.is_parameter()) continue;
    probe(variable.name, weights.write() + variable.offset, claimed.variables.data() + variable.offset,
          variable.size());
  }
  return check;
}

}  // namespace detail

/// Checks the gradients of all inputs and parameters of a network with static shapes, at random values.
template <class Net>
GradientCheck check_gradients(const GradientCheckOptions& options = {}) {
  using Root = typename Net::Root;
  static_assert(graph::census_of<Root>.activations != Dynamic, "lockstep: check_gradients needs static extents");
  return detail::check_gradients(Net{{.seed = options.seed}}.model(), KernelMakers<ReferenceBackend>::of<Root>(),
                                 options);
}

}  // namespace lockstep
