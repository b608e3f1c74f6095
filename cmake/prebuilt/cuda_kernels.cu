// The GPU's kernels, executor and training step in bfloat16, for all that is built in.
#include "lockstep/cuda/device.cuh"

namespace lockstep {
template std::unique_ptr<Kernel<CudaDevice::Backend>> make_fused_kernel(CudaDevice::Backend&, const KernelContext&);
template std::unique_ptr<Kernel<CudaDevice::Backend>> make_built_in_kernel(CudaDevice::Backend&, const KernelContext&);
template std::unique_ptr<Predictions> make_predictions(const CudaDevice&, const Model&,
                                                       const KernelMakers<CudaDevice::Backend>&);
template std::unique_ptr<Replica> make_replica(const CudaDevice&, const Model&, const Recipe&,
                                               Makers<CudaDevice::Backend>,
                                               const std::function<ReplicaOptions(CudaDevice::Backend&)>&);
}  // namespace lockstep
