// Arithmetic on each element, with NumPy's broadcasting. runtime/kernels/elementwise.hpp runs a chain of it in one
// pass.
#pragma once

#include "lockstep/ops/activation.hpp"

namespace lockstep::ops {

/// The shape that two broadcast to. They are aligned at their last axes.
constexpr Dims broadcast(Declaration& declaration, const Dims& a, const Dims& b) {
  Dims result = a.rank() < b.rank() ? b : a;
  const Dims& shorter = a.rank() < b.rank() ? a : b;
  for (int from = 0, to = result.rank() - shorter.rank(); from < shorter.rank(); ++from, ++to) {
    const Index other = shorter[from];
    if (other == 1 || (other == Dynamic && result[to] != 1)) continue;
    declaration.require(result[to] == other || result[to] == 1 || result[to] == Dynamic,
                        problem::shapes_do_not_broadcast);
    result[to] = other;
  }
  return result;
}

/// A function of one or two values.
struct Formula {
  enum class Function {
    add,
    subtract,
    multiply,
    divide,
    maximum,
    minimum,
    greater,
    power,
    exp,
    log,
    sqrt,
    abs,
    activation
  };

  Function function = Function::activation;
  Activation activation{};
  double number = 0;     ///< the other operand, if that is no tensor; the exponent of a power
  bool swapped = false;  ///< the other operand stands on the left

  /// Whether the gradients depend on neither operand.
  constexpr bool is_linear() const {
    return function <= Function::subtract || (function == Function::activation && activation.is_identity());
  }

  /// Calls `use` with a copy. In the commonest cases its function is a constant, so that a loop that is inlined there
  /// tests it only once.
  constexpr void specialise(auto use) const {
    if (function == Function::add) return use(Formula{Function::add});
    if (function == Function::multiply) return use(Formula{Function::multiply});
    if (function == Function::activation)
      return activation.specialise_smooth([&](Activation known) { use(Formula{Function::activation, known}); });
    use(Formula(*this));
  }

  template <class Value>
  constexpr Value forward(const Value& x, const Value& other) const {
    const Value &a = swapped ? other : x, &b = swapped ? x : other;
    switch (function) {
      case Function::add:
        return a + b;
      case Function::subtract:
        return a - b;
      case Function::multiply:
        return a * b;
      case Function::divide:
        return a / b;
      case Function::maximum:
        return select(beats(b, a), b, a);
      case Function::minimum:
        return select(beats(Value(0.0F) - b, Value(0.0F) - a), b, a);
      case Function::greater:
        return select(b < a, Value(1.0F), Value(0.0F));
      case Function::power:
        return power(x, other, number);
      case Function::exp:
        return exp(x);
      case Function::log:
        return log(x);
      case Function::sqrt:
        return sqrt(x);
      case Function::abs:
        return abs(x);
      default:
        return activation.forward(x);
    }
  }

  /// Turns `gradient`, the result's, into that of `x`, and returns that of `other`. A gradient of zero stays zero even
  /// where a slope is infinite, so what a loss leaves out cannot spoil the rest.
  template <class Value>
  constexpr Value backward(const Value& x, const Value& other, Value& gradient) const {
    const Value zero(0.0F), g = gradient;
    const Value &a = swapped ? other : x, &b = swapped ? x : other;
    const auto times = [&](const Value& slope) { return select(g == zero, zero, g * slope); };
    const auto if_less = [&](const Value& low, const Value& high) {  // equals share the gradient
      return select(low < high, g, select(low == high, g * Value(0.5F), zero));
    };
    Value to_a = zero, to_b = zero;
    switch (function) {
      case Function::add:
        to_a = to_b = g;
        break;
      case Function::subtract:
        to_a = g, to_b = zero - g;
        break;
      case Function::multiply:
        to_a = times(b), to_b = times(a);
        break;
      case Function::divide:
        to_a = times(Value(1.0F) / b), to_b = times(zero - a / b / b);
        break;
      case Function::maximum:
        to_a = if_less(b, a), to_b = g - to_a;
        break;
      case Function::minimum:
        to_a = if_less(a, b), to_b = g - to_a;
        break;
      case Function::greater:
        break;
      case Function::power:
        to_a = number == 0 ? zero : times(other * power(x, other - Value(1.0F), number - 1));
        break;
      case Function::exp:
        to_a = times(exp(x));
        break;
      case Function::log:
        to_a = times(Value(1.0F) / x);
        break;
      case Function::sqrt:
        to_a = times(Value(0.5F) / sqrt(x));
        break;
      case Function::abs:
        to_a = select(zero < x, g, select(x < zero, zero - g, zero));
        break;
      default:
        to_a = activation.backward(x, g);
    }
    gradient = swapped ? to_b : to_a;
    return swapped ? to_a : to_b;
  }

 private:
  /// `exponent` is `plain` in every lane. Small whole powers are products, so they take negative numbers.
  template <class Value>
  static constexpr Value power(const Value& x, const Value& exponent, double plain) {
    const Value zero(0.0F), one(1.0F);
    const double size = plain < 0 ? -plain : plain;
    if (!(size <= 64) || size != static_cast<int>(size)) {
      return select(x == zero, plain > 0 ? zero : one / zero, exp(exponent * log(x)));
    }
    Value product = one;
    for (int k = 0; k < size; ++k) product = product * x;
    return plain < 0 ? one / product : product;
  }
};

/// A `Formula` of one input and perhaps a number, or of two inputs.
struct Elementwise {
  static constexpr std::string_view name = "Elementwise";
  static constexpr bool takes_views = true;

  Formula formula{};
  Dims least_shape{};        ///< the result is also broadcast to this
  bool same_shapes = false;  ///< refuse inputs that would need broadcasting

  constexpr std::string_view kind() const {
    constexpr Array<std::string_view, 13> names{{"Add", "Subtract", "Multiply", "Divide", "Maximum", "Minimum",
                                                 "Greater", "Power", "Exp", "Log", "Sqrt", "Abs", "Broadcast"}};
    return names[static_cast<int>(formula.function)];
  }

  constexpr Dims declare(Declaration& declaration) const {
    const Dims &first = declaration.inputs[0], &last = declaration.inputs[declaration.input_count - 1];
    if (same_shapes) declaration.require(first.agrees_with(last), problem::branches_differ_in_shape);
    return broadcast(declaration, broadcast(declaration, first, last), least_shape);
  }
};

/// The sum of two branches of one shape.
inline constexpr Elementwise residual_sum{.formula = {Formula::Function::add}, .same_shapes = true};

}  // namespace lockstep::ops
