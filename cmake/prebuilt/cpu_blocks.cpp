// The CPU's fused blocks.
#include "lockstep/cpu/device.hpp"

namespace lockstep {
template std::unique_ptr<Kernel<cpu::Backend>> make_block_kernel(cpu::Backend&, const Site&);
}  // namespace lockstep
