// Transposes a square of one panel by one panel, in registers.
#pragma once

#include <utility>

#include "lockstep/cpu/convolution/block.hpp"
#include "lockstep/cpu/lanes.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

inline void transpose_panel(const float* source, Index source_stride, float* target, Index target_stride) {
  for (Index top = 0; top < panel; top += Vector::width) {
    for (Index left = 0; left < panel; left += Vector::width) {
      Vector rows[Vector::width];
      LOCKSTEP_UNROLL
      for (Index i = 0; i < Vector::width; ++i) rows[i] = Vector::load(source + (top + i) * source_stride + left);
      transpose(rows);
      LOCKSTEP_UNROLL
      for (Index i = 0; i < Vector::width; ++i) rows[i].store(target + (left + i) * target_stride + top);
    }
  }
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
