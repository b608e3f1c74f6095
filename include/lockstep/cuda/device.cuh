// A GPU as a device, and the one kernel, which runs any grid.
#pragma once

#include <cuda_runtime.h>

#include "lockstep/cuda/backend.hpp"
#include "lockstep/cuda/libraries.hpp"
#include "lockstep/step/device_replica.hpp"

namespace lockstep {
namespace cuda {

template <class Grid>
__global__ void __launch_bounds__(block_threads, 2) run_grid(const __grid_constant__ Grid grid) {
  __shared__ typename Grid::Shared shared;
#if __CUDA_ARCH__ >= 900
  // The next kernel may be set up while this one runs. It waits here until this one's results are whole.
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  for (int phase = 0; phase < grid.phases(); ++phase) {
    if (phase > 0) __syncthreads();
    grid(phase, static_cast<int>(blockIdx.x), static_cast<int>(threadIdx.x), shared);
  }
}

class Driver : public Libraries {
 public:
  using Libraries::Libraries;

  template <class Grid>
  void launch(const Grid& grid) {
    const UseDevice use(index());
    cudaFuncAttributes compiled{};
    check(cudaFuncGetAttributes(&compiled, run_grid<Grid>), "find a kernel built for this GPU");
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{
        dim3(static_cast<unsigned>(grid.blocks())), dim3(block_threads), 0, stream(), &early,
        compiled.ptxVersion >= 90 ? 1U : 0U};
    check(cudaLaunchKernelEx(&config, run_grid<Grid>, grid), "launch a kernel");
  }

  /// How many of a grid's blocks the GPU runs at once.
  template <class Grid>
  int resident_blocks() const {
    const UseDevice use(index());
    int each = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, run_grid<Grid>, block_threads, 0), "size a kernel");
    return each * properties().multiProcessorCount;
  }
};

}  // namespace cuda

/// `Precision` is `Bfloat16`, `Float32` or `Float16`.
template <class Precision>
struct CudaDeviceWith {
  using Backend = cuda::Backend<Precision, cuda::Driver>;

  int index = 0;
  /// The same bits on every run with the same GPU model and libraries, at some cost in speed.
  bool deterministic = false;
  /// Where the choices of engines are kept. If empty, they are timed in every run.
  std::filesystem::path cache_folder = cuda::default_cache_folder();
  /// The host's stream, of the GPU that its batches lie on. They are read after the work issued on it before the call,
  /// and work issued on it after the call waits until they have been read. Null is the default stream.
  cudaStream_t stream = nullptr;
  Reading reading = Reading::in_place;
};

using CudaDevice = CudaDeviceWith<Bfloat16>;

#ifdef LOCKSTEP_PREBUILT_CUDA_KERNELS  // cmake/prebuilt/cuda_kernels.cu has them
template <>
inline constexpr bool is_prebuilt<CudaDevice::Backend> = true;
extern template std::unique_ptr<Kernel<CudaDevice::Backend>> make_fused_kernel(CudaDevice::Backend&,
                                                                               const KernelContext&);
extern template std::unique_ptr<Kernel<CudaDevice::Backend>> make_built_in_kernel(CudaDevice::Backend&,
                                                                                  const KernelContext&);
extern template std::unique_ptr<Predictions> make_predictions(const CudaDevice&, const Model&,
                                                              const KernelMakers<CudaDevice::Backend>&);
extern template std::unique_ptr<Replica> make_replica(const CudaDevice&, const Model&, const Recipe&,
                                                      Makers<CudaDevice::Backend>,
                                                      const std::function<ReplicaOptions(CudaDevice::Backend&)>&);
#endif

}  // namespace lockstep
