#include "cuda/gpu_cases.hpp"
#include "cuda/model_runs.hpp"
#include "lockstep/cuda.cuh"
#include "parallel/parallel_cases.hpp"

using namespace lockstep;

TEST_CASE("every layer agrees with the reference in float32") { test::check_layers<CudaDeviceWith, Float32>(); }
TEST_CASE("every layer agrees with the reference in bfloat16") { test::check_layers<CudaDeviceWith, Bfloat16>(); }
TEST_CASE("every layer agrees with the reference in float16") { test::check_layers<CudaDeviceWith, Float16>(); }

TEST_CASE("the trainer behaves in float32") {
  test::check_trainer(CudaDeviceWith<Float32>{.deterministic = true}, 1e-4);
}
TEST_CASE("the trainer behaves in bfloat16") { test::check_trainer(CudaDevice{.deterministic = true}, 3e-2); }
TEST_CASE("float16 lowers its loss scale until a step fits") { test::check_loss_scaling<CudaDeviceWith>(); }

TEST_CASE("engines are timed once, and a damaged record is timed again") {
  const test::ScratchFolder cache;
  const test::SmallBatch batch(12);
  const auto train = [&] {
    test::SmallNet net;
    Trainer{net, SoftmaxCrossEntropy{}, SGD{}, CudaDevice{.cache_folder = cache.path()}}.step(batch.clips,
                                                                                              batch.labels);
    std::map<std::filesystem::path, std::filesystem::file_time_type> records;
    for (const auto& file : std::filesystem::directory_iterator(cache.path())) records[file] = file.last_write_time();
    return records;
  };
  const auto first = train();
  REQUIRE(first.size() == 8);  // three layers, of which the first has no input gradient
  CHECK((train() == first));
  std::ofstream(first.begin()->first) << "damaged";
  train();
  CHECK(test::contents(first.begin()->first).find(" ms") != std::string::npos);
}

TEST_CASE("a batch in the GPU's memory gives what the same batch on the host gives") {
  const test::SmallBatch batch(12);
  cuda::Streams gpu({});
  const Index bytes = bytes_of<float>(batch.clips.size());
  const Buffer memory = gpu.allocate(bytes + 4);
  float* unaligned = memory.data<float>() + 1;
  gpu.copy(unaligned, batch.clips.data(), bytes);
  test::SmallNet here, there;
  const CudaDevice device{.deterministic = true};
  Trainer{here, SoftmaxCrossEntropy{}, SGD{}, device}.step(batch.clips, batch.labels);
  Trainer{there, SoftmaxCrossEntropy{}, SGD{}, device}.step(TensorView<float, Dynamic, 4, 6, 6, 3>(unaligned, 12),
                                                            batch.labels);
  CHECK(test::values_of(here) == test::values_of(there));
}

// scripts/gpu-check runs these alone and under mpirun.
TEST_SUITE("nccl") {
  TEST_CASE("replicas on this process's GPUs") {
    const int replicas = Launcher{}.ranks > 1 ? 1 : std::min(cuda::device_count(), 8);
    test::check_parallel<NCCLAllReduceWith<Float32>>(replicas, CudaDeviceWith<Float32>{});
  }

  TEST_CASE("asking for more GPUs than exist names both numbers") {
    test::SmallNet net;
    const std::string counts = fmt::format("GPUs are asked for, but this machine has {}", cuda::device_count());
    CHECK_THROWS_WITH_AS((Parallel<NCCLAllReduce, 99>::wrap(net, SoftmaxCrossEntropy{}, SGD{})),
                         doctest::Contains(counts.c_str()), Error);
  }
}

TEST_CASE("fault" * doctest::test_suite("faults") * doctest::skip()) {
  test::suffer<NCCLAllReduce>(std::getenv("LOCKSTEP_FAULT"));
}

// The nvcc half of models_test.cpp.

test::ModelRun test::run_on_gpu(const std::string& model, Index batch, bool float32, bool deterministic) {
  return float32 ? run_model(model, batch, CudaDeviceWith<Float32>{.deterministic = deterministic})
                 : run_model(model, batch, CudaDevice{.deterministic = deterministic});
}
