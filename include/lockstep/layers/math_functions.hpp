// The arithmetic of a `forward`: element by element with NumPy's broadcasting, reductions, and matrix products.
#pragma once

#include "lockstep/layers/function_call.hpp"

namespace lockstep::functions {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::same_as<T, Extent>;

/// Two handles, or a handle and a number in either order.
template <class A, class B>
concept Operands = (AnyHandle<A> && (std::same_as<A, B> || Number<B>)) || (Number<A> && AnyHandle<B>);

template <Number T>
constexpr double real_of(const T& number) {
  if constexpr (std::same_as<T, Extent>) {
    return number.real();
  } else {
    return static_cast<double>(number);
  }
}

/// By Newton's method, since not every compiler evaluates `std::sqrt`.
constexpr double square_root(double x) {
  double root = x > 1 ? x : 1;
  const auto improved = [&] { return (root + x / root) / 2; };
  while (improved() < root && improved() > 0) root = improved();
  return root;
}

using Function = ops::Formula::Function;

template <class A, class B>
constexpr auto elementwise(Function which, const A& a, const B& b) {
  if constexpr (!AnyHandle<A>) {
    return apply_operation<function::arithmetic>(ops::Elementwise{{which, {}, real_of(a), /*swapped=*/true}}, b);
  } else if constexpr (!AnyHandle<B>) {
    return apply_operation<function::arithmetic>(ops::Elementwise{{which, {}, real_of(b)}}, a);
  } else {
    return apply_operation<function::arithmetic>(ops::Elementwise{{which}}, a, b);
  }
}

// clang-format off
template <class A, class B> requires Operands<A, B>
constexpr auto operator+(const A& a, const B& b) { return elementwise(Function::add, a, b); }
template <class A, class B> requires Operands<A, B>
constexpr auto operator-(const A& a, const B& b) { return elementwise(Function::subtract, a, b); }
template <class A, class B> requires Operands<A, B>
constexpr auto operator*(const A& a, const B& b) { return elementwise(Function::multiply, a, b); }
template <class A, class B> requires Operands<A, B>
constexpr auto operator/(const A& a, const B& b) { return elementwise(Function::divide, a, b); }
/// Equal elements share the gradient.
template <class A, class B> requires Operands<A, B>
constexpr auto maximum(const A& a, const B& b) { return elementwise(Function::maximum, a, b); }
template <class A, class B> requires Operands<A, B>
constexpr auto minimum(const A& a, const B& b) { return elementwise(Function::minimum, a, b); }
/// 1 where `a > b`, and 0 elsewhere.
template <class A, class B> requires Operands<A, B>
constexpr auto greater(const A& a, const B& b) { return elementwise(Function::greater, a, b); }

template <AnyHandle H> constexpr H operator-(const H& x) { return x * -1; }
template <AnyHandle H> constexpr H pow(const H& x, double exponent) { return elementwise(Function::power, x, exponent); }
template <AnyHandle H> constexpr H exp(const H& x) { return elementwise(Function::exp, x, 0); }
template <AnyHandle H> constexpr H log(const H& x) { return elementwise(Function::log, x, 0); }
template <AnyHandle H> constexpr H sqrt(const H& x) { return elementwise(Function::sqrt, x, 0); }
template <AnyHandle H> constexpr H abs(const H& x) { return elementwise(Function::abs, x, 0); }
// clang-format on

/// The same value, through which no gradient flows back.
template <AnyHandle H>
constexpr H detach(const H& x) {
  return apply_operation<function::arithmetic>(ops::Detach{}, x);
}

// The result lacks the axes. With none named, it is one number for each sample.
template <int... Axes, AnyHandle H>
constexpr H sum(const H& x) {
  return apply_operation<function::sum>(ops::Reduce{ops::Reduce::Kind::sum, {Axes...}}, x);
}
template <int... Axes, AnyHandle H>
constexpr H mean(const H& x) {
  return apply_operation<function::mean>(ops::Reduce{ops::Reduce::Kind::mean, {Axes...}}, x);
}
/// Equal maxima share the gradient.
template <int... Axes, AnyHandle H>
constexpr H max(const H& x) {
  return apply_operation<function::max>(ops::Reduce{ops::Reduce::Kind::max, {Axes...}}, x);
}

// Over the last axis.
template <AnyHandle H>
constexpr H softmax(const H& x) {
  return apply_operation<function::softmax>(ops::Softmax{}, x);
}
template <AnyHandle H>
constexpr H log_softmax(const H& x) {
  return apply_operation<function::softmax>(ops::Softmax{.logarithm = true}, x);
}
/// 1 at the first largest element, and 0 elsewhere.
template <AnyHandle H>
constexpr H hardmax(const H& x) {
  return apply_operation<function::hardmax>(ops::Hardmax{}, x);
}

/// Adds a last axis to integer labels, with a 1 at each label. One that is no class gives zeros.
template <AnyHandle H>
constexpr H one_hot(const H& labels, Extent classes) {
  return apply_operation<function::one_hot>(ops::OneHot{classes.value()}, labels);
}

/// Over the last two axes, and batched over the others. An input of one axis is a vector.
template <AnyHandle H>
constexpr H matmul(const H& a, const H& b) {
  return apply_operation<function::matmul>(ops::MatMul{}, a, b);
}

}  // namespace lockstep::functions
