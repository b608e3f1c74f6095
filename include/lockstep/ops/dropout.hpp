// Zeroes elements, or whole rows, at random while training, and scales the others to keep the mean.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

struct Dropout {
  static constexpr std::string_view name = "Dropout";
  static constexpr bool channelwise = true;
  static constexpr bool linear = true;
  double rate = 0.5;

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(rate >= 0 && rate < 1, problem::rate_must_be_from_zero_to_below_one);
    return declaration.inputs[0];
  }

  constexpr auto output(const auto& c, Index i) const { return c.inputs[0][i] * factor(c, i); }
  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    return c.output_gradient[i] * factor(c, i);
  }

 private:
  template <class Context>
  constexpr auto factor(const Context& c, Index i) const {
    using Value = typename Context::Value;
    const auto dropped = static_cast<typename Context::Real>(rate);
    return c.training ? select(c.uniform(i) < Value(dropped), Value(0.0F), Value(1 / (1 - dropped))) : Value(1.0F);
  }
};

/// The factor by which stochastic depth multiplies each row of its input.
struct DropRow {
  static constexpr std::string_view name = "StochasticDepth";
  static constexpr bool constant = true;

  double rate = 0;

  constexpr Dims declare(Declaration& declaration) const {
    Dropout{rate}.declare(declaration);
    return {};
  }
  template <class Context, class Real = typename Context::Real>
  constexpr Real output(const Context& c, Index row) const {
    return !c.training ? 1 : c.uniform(row) < static_cast<Real>(rate) ? 0 : static_cast<Real>(1 / (1 - rate));
  }
};

}  // namespace lockstep::ops
