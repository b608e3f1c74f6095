// The three passes of a convolution or dense layer on the CPU. docs/cpu-kernels.md tells how they work.
#pragma once

#include <memory>

#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

namespace convolution {
/// Plans one pass for teams of at most `threads`. Tensors are dense, not empty, and need no alignment.
/// `Taps` and `Groups` are those of a `graph::Repertoire`.
template <unsigned Taps = ~0U, bool Groups = true>
std::unique_ptr<const PassKernel> choose_kernel(const ops::ConvolutionSizes& sizes, Pass pass, int threads,
                                                Use use = Use::training);
}  // namespace convolution

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/cpu/convolution-inl.hpp"
#endif
