// What a `forward` is given and returns: handles on the values of the graph that is being built.
#pragma once

#include <concepts>

#include "lockstep/graph/graph.hpp"

// The functions of layers/functions.hpp lie in this namespace too, where argument-dependent lookup finds them.
namespace lockstep::functions {

/// The extent of an axis. While shapes are checked at compile time a `Dynamic` one is unknown, and so is whatever is
/// computed from it.
class Extent {
 public:
  constexpr Extent(std::integral auto value) : value_(static_cast<Index>(value)) {}
  static constexpr Extent of_axis(Index extent) { return {extent == Dynamic ? 1 : extent, extent != Dynamic}; }

  constexpr bool known() const { return known_; }
  /// `Dynamic` if it is unknown.
  constexpr Index value() const { return known_ ? value_ : Dynamic; }
  /// For arithmetic on values, as in `x / x.extent(0)`.
  constexpr double real() const { return static_cast<double>(value_); }

  friend constexpr Extent operator+(Extent a, Extent b) { return {a.value_ + b.value_, a.known_ && b.known_}; }
  friend constexpr Extent operator-(Extent a, Extent b) { return {a.value_ - b.value_, a.known_ && b.known_}; }
  friend constexpr Extent operator-(Extent a) { return 0 - a; }
  friend constexpr Extent operator*(Extent a, Extent b) { return {a.value_ * b.value_, a.known_ && b.known_}; }
  friend constexpr Extent operator/(Extent a, Extent b) {
    return {b.value_ == 0 ? 0 : a.value_ / b.value_, a.known_ && b.known_};
  }

 private:
  constexpr Extent(Index value, bool known) : value_(value), known_(known) {}

  Index value_;
  bool known_ = true;
};

/// One sample of a value, channels last. It holds no numbers.
template <class Lowering>
struct Handle {
  Lowering* lowering;
  graph::Value value;

  constexpr int rank() const { return value.shape.rank(); }

  /// The axis with this number, which counts from the end if it is negative.
  constexpr int axis(int number) const {
    if (!lowering->require(number >= -rank() && number < rank(), problem::no_such_axis)) return 0;
    return number < 0 ? number + rank() : number;
  }
  constexpr Extent extent(int number) const { return Extent::of_axis(value.shape[axis(number)]); }
};

template <class T>
concept AnyHandle = std::same_as<T, Handle<std::remove_pointer_t<decltype(T::lowering)>>>;

}  // namespace lockstep::functions
