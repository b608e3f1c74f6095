// The activation functions and their slopes, as PyTorch defines them.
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

struct Activation {
  static constexpr std::string_view name = "Activation";
  enum class Kind {
    identity,
    relu,
    elu,
    leaky_relu,
    relu6,
    hard_sigmoid,
    hard_swish,
    sigmoid,
    tanh,
    silu,
    gelu,
    tanh_gelu
  };

  Kind function = Kind::identity;
  float negative_slope = 0;  ///< of a leaky ReLU

  constexpr std::string_view kind() const {
    constexpr Array<std::string_view, 12> names{{"Identity", "ReLU", "ELU", "LeakyReLU", "ReLU6", "HardSigmoid",
                                                 "HardSwish", "Sigmoid", "Tanh", "SiLU", "GELU", "TanhGELU"}};
    return names[static_cast<int>(function)];
  }
  constexpr bool is_identity() const { return function == Kind::identity; }
  /// The simple ones are cheap and never decrease, so a max-pool can choose its winner before they are applied.
  constexpr bool is_simple() const { return function <= Kind::elu; }

  constexpr Dims declare(Declaration& declaration) const { return declaration.inputs[0]; }

  /// Calls `use` with a copy. If its function is one of these kinds, it is a constant there, so that an inlined loop
  /// tests it only once.
  template <Kind... Kinds>
  constexpr void specialise(auto use) const {
    if (!((function == Kinds && (use(Activation{Kinds}), true)) || ...)) use(Activation(*this));
  }
  /// The same for the smooth kinds that published networks spend their time in.
  constexpr void specialise_smooth(auto use) const { specialise<Kind::hard_swish, Kind::silu, Kind::gelu>(use); }

  /// NaN passes through. A caller that knows the function to be simple compiles no other.
  template <bool Simple = false, class Value>
  constexpr Value forward(const Value& x) const {
    const Value zero(0.0F), one(1.0F);
    if (function == Kind::identity) return x;
    if (function == Kind::relu) return at_least(x, zero);
    if constexpr (!Simple) {
      if (function == Kind::leaky_relu) return select(x < zero, x * Value(negative_slope), x);
      if (function == Kind::relu6) return clamp_to_six(x);
      if (function == Kind::hard_sigmoid) return hard_sigmoid(x);
      if (function == Kind::hard_swish) return x * hard_sigmoid(x);
      if (function == Kind::tanh) return tanh(x);
      if (function == Kind::gelu) return x * normal_distribution(x, bell(x));
      if (function != Kind::elu) return function == Kind::sigmoid ? gate(x) : x * gate(x);
    }
    return select(x < zero, exp(x) - one, x);
  }

  /// `upstream` times the slope at `x`.
  template <bool Simple = false, class Value>
  constexpr Value backward(const Value& x, const Value& upstream) const {
    const Value zero(0.0F);
    if (function == Kind::identity) return upstream;
    if (function == Kind::relu) return select(x <= zero, zero, upstream);
    if constexpr (!Simple) {
      if (function != Kind::elu) return upstream * slope(x);
    }
    return select(x < zero, upstream * exp(x), upstream);
  }

 private:
  // The tanh form of GELU is x * sigmoid(a x + b x^3).
  static constexpr float gelu_a = 1.5957691216057308F, gelu_b = 0.044715F * gelu_a;
  static constexpr float bell_height = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;

  template <class Value>
  static constexpr Value clamp_to_six(const Value& x) {
    return at_most(at_least(x, Value(0.0F)), Value(6.0F));
  }
  template <class Value>
  static constexpr Value hard_sigmoid(const Value& x) {
    return clamp_to_six(x + Value(3.0F)) * Value(1.0F / 6);
  }
  template <class Value>
  constexpr Value gate(const Value& x) const {
    return sigmoid(function == Kind::tanh_gelu ? x * (Value(gelu_a) + Value(gelu_b) * x * x) : x);
  }
  template <class Value>
  static constexpr Value bell(const Value& x) {
    return exp(Value(-0.5F) * x * x);
  }

  /// Registers use formula 26.2.17 of Abramowitz and Stegun, which is within 7.5e-8. `height` is `bell(x)`.
  template <class Value>
  static constexpr Value normal_distribution(const Value& x, const Value& height) {
    if constexpr (std::floating_point<Value>) {
      return std::erfc(-x / std::numbers::sqrt2_v<Value>) / 2;
    } else {
      const Value one(1.0F), t = one / (one + Value(0.2316419F) * abs(x));
      const Value series =
          Value(0.319381530F) +
          t * (Value(-0.356563782F) + t * (Value(1.781477937F) + t * (Value(-1.821255978F) + t * Value(1.330274429F))));
      const Value tail = height * t * series * Value(bell_height);
      return select(x < Value(0.0F), tail, one - tail);
    }
  }

  template <class Value>
  constexpr Value slope(const Value& x) const {
    const Value zero(0.0F), one(1.0F), three(3.0F);
    if (function == Kind::leaky_relu) return select(zero < x, one, Value(negative_slope));
    if (function == Kind::relu6) return select(abs(x - three) < three, one, zero);
    if (function == Kind::hard_sigmoid) return select(abs(x) < three, Value(1.0F / 6), zero);
    if (function == Kind::hard_swish) return hard_sigmoid(x) + select(abs(x) < three, x * Value(1.0F / 6), zero);
    if (function == Kind::tanh) {
      const Value y = tanh(x);
      return one - y * y;
    }
    if (function == Kind::gelu) {
      const Value height = bell(x);
      return normal_distribution(x, height) + x * height * Value(bell_height);
    }
    const Value open = gate(x), opening = open * (one - open);
    if (function == Kind::sigmoid) return opening;
    return open + x * opening * (function == Kind::silu ? one : Value(gelu_a) + Value(3 * gelu_b) * x * x);
  }
};

}  // namespace lockstep::ops
