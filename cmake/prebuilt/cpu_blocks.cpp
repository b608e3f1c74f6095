// The CPU's convolutions and fused passes, built once for all of this project's programs.
#include "lockstep/cpu/device.hpp"

template std::unique_ptr<lockstep::Kernel<lockstep::cpu::Backend>> lockstep::make_block_kernel(lockstep::cpu::Backend&,
                                                                                               const lockstep::Site&);
