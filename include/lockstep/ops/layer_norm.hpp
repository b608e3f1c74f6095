// Normalises the channels of each position, then scales and shifts each channel.
#pragma once

#include "lockstep/ops/group_norm.hpp"

namespace lockstep::ops {

/// Without `Centres`, the mean counts as zero and there is no shift.
template <bool Centres>
struct LastAxisNorm : RowNorm {
  static constexpr std::string_view name = Centres ? "LayerNorm" : "RMSNorm";
  static constexpr bool cheap = true;

  constexpr Dims declare(Declaration& declaration) const { return RowNorm::declare(declaration, Centres); }

  /// After the sums: each position's mean and inverse deviation.
  constexpr Index saved_size(const auto& c) const { return sums(c).size() + 2 * sums(c).positions; }

  struct Normalise {};
  struct Propagate {};
  struct SumGradients {};

  void forward(const auto& c, auto run) const { run(Normalise{}, {.groups = sums(c).positions}); }
  void backward(const auto& c, auto run) const {
    if (c.results.input_gradients[0]) run(Propagate{}, {.groups = sums(c).positions});
    if (c.results.variable_gradients[scale]) run(SumGradients{}, sums(c).sweep());
  }

  template <class Context, class Value = typename Context::Value, class Real = typename Context::Real>
  constexpr void step(const Context& c, Normalise /*stage*/, Index position, int /*step*/, int /*lane*/) const {
    const Index registers = c.output_shape.channels(), first = position * registers;
    Real* saved = statistics(c, position);
    const Value mean(saved[0] = Centres ? average(c, [&](Index k) { return c.inputs[0][first + k]; }) : 0);
    const auto centred = [&](Index k) { return c.inputs[0][first + k] - mean; };
    const Real variance = average(c, [&](Index k) { return centred(k) * centred(k); });
    const Value inverse(saved[1] = 1 / sqrt(variance + static_cast<Real>(epsilon)));
    for (Index k = 0; k < registers; ++k) {
      const Value scaled = centred(k) * inverse * c.load(c.variables[scale], k);
      c.store(c.results.output, first + k, Centres ? scaled + c.load(c.variables[shift], k) : scaled);
    }
  }

  /// With g the scaled gradient and n the normalised input, it is (g - mean(g) - n mean(g n)) / deviation.
  template <class Context, class Value = typename Context::Value>
  constexpr void step(const Context& c, Propagate /*stage*/, Index position, int /*step*/, int /*lane*/) const {
    const Index registers = c.output_shape.channels(), first = position * registers;
    const Value mean(statistics(c, position)[0]), inverse(statistics(c, position)[1]);
    const auto g = [&](Index k) { return c.output_gradient[first + k] * c.load(c.variables[scale], k); };
    const auto n = [&](Index k) { return (c.inputs[0][first + k] - mean) * inverse; };
    const Value offset(Centres ? average(c, g) : 0), slope(average(c, [&](Index k) { return g(k) * n(k); }));
    for (Index k = 0; k < registers; ++k) {
      c.store(c.results.input_gradients[0], first + k, (g(k) - offset - n(k) * slope) * inverse);
    }
  }

  template <class Context, class Value = typename Context::Value>
  constexpr void step(const Context& c, SumGradients /*stage*/, Index run, int /*step*/, int lane) const {
    sums(c).take(run, lane, [&, all = statistics(c, 0)](auto& totals, Index k, Index position) {
      const Index i = position * c.output_shape.channels() + k;
      const auto* saved = all + 2 * position;
      totals.first += c.output_gradient[i] * (c.inputs[0][i] - Value(saved[0])) * Value(saved[1]);
      totals.second += c.output_gradient[i];
    });
  }

  constexpr double variable_gradient(const auto& c, int variable, Index channel) const {
    return sums(c).total(variable, channel, 0, 1);
  }

 private:
  template <class Context>
  static constexpr ChannelSums<Context> sums(const Context& c) {
    return {c, 1, c.rows * c.output_shape.positions()};
  }
  static constexpr auto* statistics(const auto& c, Index position) { return c.saved + sums(c).size() + 2 * position; }

  /// The mean over a position's channels.
  template <class Context>
  static constexpr auto average(const Context& c, auto term) {
    typename Context::Value total(0.0F);
    for (Index k = 0; k < c.output_shape.channels(); ++k) total += term(k);
    return sum(total) / static_cast<typename Context::Real>(c.output_shape.channels() * Context::Lanes::width);
  }
};

using LayerNorm = LastAxisNorm<true>;
using RmsNorm = LastAxisNorm<false>;

}  // namespace lockstep::ops
