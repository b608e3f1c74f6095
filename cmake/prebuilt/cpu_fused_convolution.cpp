// The CPU's fused convolutions.
#include "lockstep/cpu/device.hpp"

namespace lockstep {
template std::unique_ptr<Kernel<cpu::Backend>> make_fused_kernel(cpu::Backend&, const KernelContext&);
}  // namespace lockstep
