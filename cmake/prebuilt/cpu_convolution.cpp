// The CPU's convolutions, built once for all programs.
#include "lockstep/cpu/convolution-inl.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {
template std::unique_ptr<const PassKernel> choose_kernel(const ops::ConvolutionSizes&, Pass, int, Use);
}
