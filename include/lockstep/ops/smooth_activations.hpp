// Activations that are not fused with a convolution. Each is a function y(x) and its slope.
#pragma once

#include <numbers>

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

/// No exponential overflows, so both tails are exact.
template <class Value>
constexpr Value sigmoid(const Value& x) {
  const Value zero(0.0F), one(1.0F), small = exp(zero - abs(x));
  return select(x < zero, small, one) / (one + small);
}

template <class Function>
struct Pointwise {
  static constexpr std::string_view name = Function::name;
  static constexpr bool channelwise = true;
  static constexpr bool elementwise = true;

  constexpr Dims declare(Declaration& declaration) const { return declaration.inputs[0]; }
  constexpr auto output(const auto& c, Index i) const { return Function::value(c.inputs[0][i]); }
  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    return c.output_gradient[i] * Function::slope(c.inputs[0][i], c.output[i]);
  }
};

struct Sigmoid {
  static constexpr std::string_view name = "Sigmoid";
  static constexpr auto value(const auto& x) { return sigmoid(x); }
  template <class Value>
  static constexpr Value slope(const Value& /*x*/, const Value& y) {
    return y * (Value(1.0F) - y);
  }
};

struct Tanh {
  static constexpr std::string_view name = "Tanh";
  static constexpr auto value(const auto& x) { return tanh(x); }
  template <class Value>
  static constexpr Value slope(const Value& /*x*/, const Value& y) {
    return Value(1.0F) - y * y;
  }
};

struct Silu {
  static constexpr std::string_view name = "SiLU";
  static constexpr auto value(const auto& x) { return x * sigmoid(x); }
  template <class Value>
  static constexpr Value slope(const Value& x, const Value& /*y*/) {
    const Value one(1.0F), gate = sigmoid(x);
    return gate * (one + x * (one - gate));
  }
};

/// x times the normal distribution function: the exact form, not the one with tanh.
struct Gelu {
  static constexpr std::string_view name = "GELU";
  static constexpr auto value(const auto& x) { return x * distribution(x, bell(x)); }
  template <class Value>
  static constexpr Value slope(const Value& x, const Value& /*y*/) {
    const Value height = bell(x);
    return distribution(x, height) +
           x * height * Value(std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>);
  }

 private:
  template <class Value>
  static constexpr Value bell(const Value& x) {
    return exp(Value(-0.5F) * x * x);
  }

  /// Registers use formula 26.2.17 of Abramowitz and Stegun, which is within 7.5e-8.
  template <class Value>
  static constexpr Value distribution(const Value& x, const Value& height) {
    if constexpr (std::floating_point<Value>) {
      return std::erfc(-x / std::numbers::sqrt2_v<Value>) / 2;
    } else {
      const Value one(1.0F), t = one / (one + Value(0.2316419F) * abs(x));
      const Value series =
          Value(0.319381530F) +
          t * (Value(-0.356563782F) + t * (Value(1.781477937F) + t * (Value(-1.821255978F) + t * Value(1.330274429F))));
      const Value tail = height * t * series * Value(std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>);
      return select(x < Value(0.0F), tail, one - tail);
    }
  }
};

}  // namespace lockstep::ops
