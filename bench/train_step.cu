// The GPU half of train_step. The batch lies in the GPU's memory as float32, as the peer's does.
#include "lockstep/cuda.cuh"
#include "step_timing.hpp"

namespace bench {

static Index free_bytes() {
  std::size_t free = 0, total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "measure free memory");
  return static_cast<Index>(free);
}

template <class T, int... Extents>
static auto upload(cuda::Streams& gpu, const Tensor<T, Extents...>& tensor, std::vector<Buffer>& owners) {
  T* data = owners.emplace_back(gpu.allocate(bytes_of<T>(tensor.size()))).template data<T>();
  gpu.copy(data, tensor.data(), bytes_of<T>(tensor.size()));
  return TensorView<const T, Extents...>(data, tensor.dims());
}

StepTiming time_on_gpu(const std::string& model, int steps) {
  return with_any_model(model, [&]<class Net>(std::type_identity<Net>, Index /*cpu_batch*/, Index batch) {
    Net net;
    const RandomBatch<Net> data(batch);
    cuda::Streams gpu({});
    StepTiming timing;
    Index free_while_training = 0;
    {
      std::vector<Buffer> owners;
      Trainer trainer{net, SoftmaxCrossEntropy{}, optimizer, CudaDevice{0}};
      timing = time_steps(trainer, upload(gpu, data.samples, owners), upload(gpu, data.labels, owners), 5, steps);
      free_while_training = free_bytes();
    }
    // Nothing is freed during training, so this is the peak. Like the peer's, it leaves out the libraries' code.
    timing.peak_bytes = free_bytes() - free_while_training;
    return timing;
  });
}

}  // namespace bench
