// The CPU's registers, as the bodies of operations see them.
#pragma once

#include "lockstep/cpu/vector.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// Swaps the off-diagonal quarters of every square of side 2 * Half, then of the squares of half that side.
template <int Half, int... Lanes>
[[gnu::always_inline]] inline void swap_quarters(Vector* rows, std::integer_sequence<int, Lanes...> lanes) {
  LOCKSTEP_UNROLL
  for (int row = 0; row < Vector::width; ++row) {
    if ((row & Half) != 0) continue;
    const native::Floats upper = rows[row].lanes, lower = rows[row + Half].lanes;
    rows[row].lanes = native::Floats{((Lanes & Half) != 0 ? lower[Lanes ^ Half] : upper[Lanes])...};
    rows[row + Half].lanes = native::Floats{((Lanes & Half) != 0 ? lower[Lanes] : upper[Lanes ^ Half])...};
  }
  if constexpr (Half > 1) swap_quarters<Half / 2>(rows, lanes);
}

/// Of a square of `Vector::width` registers.
[[gnu::always_inline]] inline void transpose(Vector* rows) {
  swap_quarters<Vector::width / 2>(rows, std::make_integer_sequence<int, Vector::width>{});
}

/// See `ops::OneLane`.
struct VectorLanes {
  using Value = Vector;
  static constexpr int width = Vector::width;
  static constexpr int loads_in_flight = 1;    // the core looks ahead by itself
  static constexpr bool shares_places = true;  // one thread takes many registers of a position

  static Vector load(const float* from) { return Vector::load(from); }
  static Vector load(const float* from, int count) { return Vector::load(from, count); }
  static void store(float* to, Vector value) { value.store(to); }
  static void store(float* to, Vector value, int count) { value.store(to, count); }
  static void transpose(Vector* square) { cpu::transpose(square); }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
