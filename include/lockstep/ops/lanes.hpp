// Maths is written once, over a value that may be a scalar or a register of neighbouring channels.
// Functions that a GPU runs are constexpr, which makes them host and device functions without any annotation.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>

#include "lockstep/core/shape.hpp"

namespace lockstep::ops {

// The scalar forms. A back end's wide values bring their own, found by argument-dependent lookup.
using std::abs;
using std::exp;
using std::log;
using std::sqrt;
using std::tanh;

template <std::floating_point T>
constexpr T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}
template <std::floating_point T>
constexpr T sum(T value) {
  return value;
}

template <std::floating_point T>
constexpr T multiply_add(T a, T b, T c) {
  return a * b + c;
}

// NaN in x passes through these.
template <std::floating_point T>
constexpr T at_least(T x, T bound) {
  return x < bound ? bound : x;
}
template <std::floating_point T>
constexpr T at_most(T x, T bound) {
  return bound < x ? bound : x;
}

template <std::floating_point T>
constexpr T largest(T value) {
  return value;
}

/// Whether `value` takes the lead from `best`. The first of equals keeps it, and NaN always takes it.
template <class Value>
constexpr auto beats(const Value& value, const Value& best) {
  return value > best || value != value;  // NOLINT(misc-redundant-expression)
}

/// How many lanes of the register that starts at `first` lie below `end`.
template <class Lanes>
constexpr int lanes_at(Index first, Index end) {
  return static_cast<int>(std::min(Index{Lanes::width}, end - first));
}

/// Moves values between memory and registers. A back end has a wider type with the same members.
template <class Real>
struct OneLane {
  using Value = Real;
  static constexpr int width = 1;
  /// How many loads a loop should issue before it uses the first.
  static constexpr int loads_in_flight = 1;

  /// All lanes, from an address that is a multiple of their size.
  static constexpr Value load(const auto* from) { return static_cast<Value>(*from); }
  /// The first `count` lanes, from any address. The others are zero.
  static constexpr Value load(const auto* from, int /*count*/) { return load(from); }

  template <class T>
  static constexpr void store(T* to, Value value) {
    *to = static_cast<T>(value);
  }
  static constexpr void store(auto* to, Value value, int /*count*/) { store(to, value); }
};

/// Kahan's sum, whose error does not grow with the number of terms.
template <class Value>
struct LongSum {
  Value total = Value(0.0F);
  Value excess = Value(0.0F);

  constexpr void add(const Value& term) {
    const Value corrected = term - excess, next = total + corrected;
    excess = (next - total) - corrected;
    total = next;
  }
};

/// Two running totals, which a back end's `reduce` adds up for each channel.
template <class Value>
struct Sums {
  Value first = Value(0.0F);
  Value second = Value(0.0F);
};

/// After so many positions a `reduce` moves its sums into a second total. Adding one value over and over, as after a
/// ReLU, rounds the same way each time, so a float's error would grow with the count and not with its root.
inline constexpr int terms_per_float_sum = 16;

template <class Body>
concept Summing = requires(Body body) { body.wants_sums(); };

}  // namespace lockstep::ops
