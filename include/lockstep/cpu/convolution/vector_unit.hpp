// What the planner needs to know of a processor's vector registers.
#pragma once

#include "lockstep/cpu/convolution/block.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// By default, that of the processor being compiled for. A plan for any other can be examined, but not run.
struct VectorUnit {
  int width = native::width;  ///< floats in a register
  int registers = native::registers;

  constexpr Index panel() const { return Index{panel_vectors} * width; }

  /// A register tile is one panel wide and this high. It leaves registers for a row of `right` and a value of `left`.
  constexpr int register_rows() const { return registers == 32 ? 8 : 6; }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
