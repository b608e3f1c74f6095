// A layer, a loss and an optimizer written outside the library. Their constexpr bodies run on the CPU and on a GPU.
#include <iostream>

#include "lockstep/lockstep.hpp"

using namespace lockstep;

/// x + sin(f x)^2, with a learned frequency f for each channel. Each body gives one element of its result.
struct WaveOp {
  static constexpr std::string_view name = "Wave";

  constexpr Dims declare(ops::Declaration& declaration) const {
    declaration.add({"frequency", {declaration.inputs[0].channels()}, ops::Role::bias, Initializer::constant(1)});
    return declaration.inputs[0];
  }
  constexpr auto output(const auto& c, Index i) const { return c.inputs[0][i] + (1 - std::cos(angle(c, i))) / 2; }
  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    return c.output_gradient[i] * (1 + frequency(c, i) * std::sin(angle(c, i)));
  }
  constexpr double variable_gradient(const auto& c, int /*variable*/, Index channel) const {
    double total = 0;
    for (Index i = channel; i < c.rows * c.output_shape.size(); i += c.output_shape.channels()) {
      total += c.output_gradient[i] * c.inputs[0][i] * std::sin(angle(c, i));
    }
    return total;
  }

  static constexpr auto frequency(const auto& c, Index i) { return c.variables[0][i % c.output_shape.channels()]; }
  static constexpr auto angle(const auto& c, Index i) { return 2 * frequency(c, i) * c.inputs[0][i]; }
};
struct Wave : Apply<WaveOp> {};

/// The squared error near zero, and the absolute error far from it.
struct SmoothAbsoluteError {
  using Target = float;
  static constexpr std::string_view name = "SmoothAbsoluteError";
  static constexpr bool per_element = true;

  template <class Row, class Real = typename Row::Real>
  constexpr Score<Real> operator()(const Row& row, float target) const {
    const Real error = row[0] - target, root = std::sqrt(1 + error * error);
    row.set_gradient(0, error / root);
    return {root - 1};
  }
};

struct RmsProp {
  static constexpr std::string_view name = "RmsProp";
  static constexpr int slots = 1;  // of state for each parameter

  double learning_rate = 0.01;
  double l2 = 0;

  struct Rule {
    float rate;

    template <class Value>  // a float, or a register of them
    constexpr void operator()(Value& weight, const Value& gradient, Array<Value, slots>& state) const {
      using std::sqrt;
      state[0] = Value(0.99F) * state[0] + Value(0.01F) * gradient * gradient;
      weight = weight - Value(rate) * gradient / (sqrt(state[0]) + Value(1e-8F));
    }
  };
  static constexpr Rule rule(double rate, Index /*update*/) { return {static_cast<float>(rate)}; }
};

int main() try {
  using Net = Network<Input<1>, Dense<16>, Wave, Dense<1>>;
  const GradientCheck layer = check_gradients<Net>();
  const GradientCheck loss = check_loss(SmoothAbsoluteError{}, 0.3F);
  std::cout << "gradient errors: the layer's " << layer.error() << ", the loss's " << loss.error() << '\n';

  Tensor<float, Dynamic, 1> x(64), y(64);
  for (Index i = 0; i < 64; ++i) x[i] = static_cast<float>(i) / 16 - 2, y[i] = std::sin(2 * x[i]);
  Net net;
  Trainer trainer{net, SmoothAbsoluteError{}, RmsProp{}};
  trainer.set_schedule(CosineDecay{.steps = 500});
  const float first = trainer.step(x, y);
  float last = first;
  while (trainer.steps() < 500) last = trainer.step(x, y);
  std::cout << "fitting a sine, the loss went from " << first << " to " << last << '\n';
  if (!std::cout.flush()) throw Error("cannot write to standard output");
  return layer.passed() && loss.passed() && last < first / 10 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "extend: " << error.what() << '\n';
  return 1;
}
