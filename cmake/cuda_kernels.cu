// The GPU's fused passes in bfloat16, built once for all of this project's programs.
#include "lockstep/cuda/device.cuh"

namespace lockstep {
template std::unique_ptr<Kernel<CudaDevice::Backend>> make_block_kernel(CudaDevice::Backend&, const Site&);
}
