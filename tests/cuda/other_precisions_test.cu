#include "cuda/gpu_cases.hpp"
#include "cuda/host_stream_case.hpp"
#include "cuda/model_runs.hpp"
#include "cuda/whole_models.hpp"
#include "lockstep/cuda.cuh"
#include "parallel/parallel_cases.hpp"

using namespace lockstep;

TEST_CASE("every layer agrees with the reference in float32") { test::check_layers<CudaDeviceWith, Float32>(); }
TEST_CASE("the trainer behaves in float32") {
  test::check_trainer(CudaDeviceWith<Float32>{.deterministic = true}, 1e-4);
}
TEST_CASE("the published models' blocks agree with the reference") { test::check_blocks<CudaDeviceWith>(); }
TEST_CASE("every published model follows the CPU") { test::check_whole_models<CudaDeviceWith>(); }

TEST_CASE("every layer agrees with the reference in float16") { test::check_layers<CudaDeviceWith, Float16>(); }
TEST_CASE("float16 lowers its loss scale until a step fits") { test::check_loss_scaling<CudaDeviceWith>(); }

// scripts/gpu-check runs these alone and under mpirun.
TEST_SUITE("nccl") {
  TEST_CASE("replicas on this process's GPUs") {
    const int replicas = Launcher{}.ranks > 1 ? 1 : std::min(cuda::device_count(), 8);
    test::check_parallel<NCCLAllReduceWith<Float32>>(replicas, CudaDeviceWith<Float32>{});
  }

  TEST_CASE("replicas share out a batch that the host's stream makes on one GPU" *
            doctest::skip(Launcher{}.ranks > 1)) {
    const cuda::Stream own = cuda::make_stream(0);
    for (cudaStream_t stream : {own.get(), cudaStreamPerThread}) {
      const ParallelOptions options{.replicas = std::min(cuda::device_count(), 8), .stream = stream};
      using Job = Parallel<NCCLAllReduceWith<Float32>, Dynamic>;
      test::SmallNet net, twin;
      auto trainer = Job::wrap(net, SoftmaxCrossEntropy{}, SGD{}, options);
      auto expected = Job::wrap(twin, SoftmaxCrossEntropy{}, SGD{}, options);
      test::check_host_stream(stream, trainer, expected, 1e-4);
    }
  }

  TEST_CASE("asking for more GPUs than exist names both numbers") {
    test::SmallNet net;
    const std::string counts = fmt::format("GPUs are asked for, but this machine has {}", cuda::device_count());
    CHECK_THROWS_WITH_AS((Parallel<NCCLAllReduce, 99>::wrap(net, SoftmaxCrossEntropy{}, SGD{})),
                         doctest::Contains(counts.c_str()), Error);
  }
}

test::ModelRun test::run_in_float32(const std::string& model, Index batch) {
  return run_model(model, batch, CudaDeviceWith<Float32>{.deterministic = true});
}
