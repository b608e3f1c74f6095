// Transposes a square of one panel by one panel, in registers.
#pragma once

#include <utility>

#include "lockstep/cpu/convolution/block.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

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

inline void transpose_panel(const float* source, Index source_stride, float* target, Index target_stride) {
  for (Index top = 0; top < panel; top += Vector::width) {
    for (Index left = 0; left < panel; left += Vector::width) {
      Vector rows[Vector::width];
      LOCKSTEP_UNROLL
      for (Index i = 0; i < Vector::width; ++i) rows[i] = Vector::load(source + (top + i) * source_stride + left);
      swap_quarters<Vector::width / 2>(rows, std::make_integer_sequence<int, Vector::width>{});
      LOCKSTEP_UNROLL
      for (Index i = 0; i < Vector::width; ++i) rows[i].store(target + (left + i) * target_stride + top);
    }
  }
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
