// The CPU's kernels for the other operations.
#include "lockstep/cpu/device.hpp"

namespace lockstep {
template std::unique_ptr<Kernel<cpu::Backend>> make_built_in_kernel(cpu::Backend&, const KernelContext&);
}  // namespace lockstep
