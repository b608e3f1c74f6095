// What a loss sees of the network's output: one row, and room for its gradients.
#pragma once

#include <functional>

#include "lockstep/ops/lanes.hpp"

namespace lockstep {

template <class Lanes, class Stored, class RealType>
struct Row {
  using Real = RealType;
  using Value = typename Lanes::Value;  ///< one or several elements

  int size;
  const Stored* outputs;
  Stored* gradients;
  Real gain;

  constexpr Real operator[](int k) const { return static_cast<Real>(outputs[k]); }
  constexpr void set_gradient(int k, Real value) const { gradients[k] = static_cast<Stored>(value * gain); }

  /// Sets each gradient to `of(element)`, a `Value` at a time.
  constexpr void set_gradients(auto of) const {
    for (int k = 0; k < size; k += Lanes::width) {
      const int count = ops::lanes_at<Lanes>(k, size);
      Lanes::store(gradients + k, of(Lanes::load(outputs + k, count)) * Value(gain), count);
    }
  }

  constexpr void clear_gradients() const {
    set_gradients([](const Value& /*element*/) { return Value(0.0F); });
  }

  /// The sum of `term(element)`, a `Value` at a time.
  constexpr Real add_up(auto term) const {
    return fold(0, term, [](const auto& a, const auto& b) { return a + b; });
  }

  constexpr Real largest() const {
    using ops::select;
    return fold((*this)[0], std::identity{}, [](const auto& a, const auto& b) { return select(b > a, b, a); });
  }

  /// Whether `k` is the first element that has this value.
  constexpr bool is_first(int k, Real value) const {
    if ((*this)[k] != value) return false;
    while (--k >= 0 && (*this)[k] != value) {
    }
    return k < 0;
  }

 private:
  constexpr Real fold(Real start, auto term, auto join) const {
    const int whole = size / Lanes::width * Lanes::width;
    Real result = start;
    const auto take = [&](const Value& values, int count) {
      Array<Real, Lanes::width> lanes{};
      Lanes::store(lanes.data(), values);
      for (int k = 0; k < count; ++k) result = join(result, lanes[k]);
    };
    Value total(start);
    for (int k = 0; k < whole; k += Lanes::width) total = join(total, term(Lanes::load(outputs + k)));
    if (whole > 0) take(total, Lanes::width);
    if (whole < size) take(term(Lanes::load(outputs + whole, size - whole)), size - whole);
    return result;
  }
};

}  // namespace lockstep
