// Activations that never decrease, so that a max-pool can choose its winner before they are applied.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

struct Activation {
  static constexpr std::string_view name = "Activation";
  enum class Kind { identity, relu, elu };
  Kind kind = Kind::identity;

  constexpr bool is_identity() const { return kind == Kind::identity; }

  /// NaN passes through.
  template <class Value>
  constexpr Value operator()(const Value& x) const {
    const Value zero(0.0F);
    if (kind == Kind::identity) return x;
    if (kind == Kind::relu) return select(x < zero, zero, x);
    return select(x < zero, exp(x) - Value(1.0F), x);
  }

  /// `upstream` times the slope at `x`.
  template <class Value>
  constexpr Value backward(const Value& x, const Value& upstream) const {
    const Value zero(0.0F);
    if (kind == Kind::identity) return upstream;
    if (kind == Kind::relu) return select(x <= zero, zero, upstream);
    return select(x < zero, upstream * exp(x), upstream);
  }

  constexpr Dims declare(Declaration& declaration) const { return declaration.inputs[0]; }
  constexpr auto output(const auto& c, Index i) const { return (*this)(c.inputs[0][i]); }
  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    return backward(c.inputs[0][i], c.output_gradient[i]);
  }
};

}  // namespace lockstep::ops
