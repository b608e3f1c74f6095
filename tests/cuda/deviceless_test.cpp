#include <doctest/doctest.h>

#include "cuda/emulated_device.hpp"
#include "lockstep/cuda/cudnn_engines.hpp"
#include "lockstep/cuda/streams.hpp"
#include "lockstep/models/models.hpp"

using namespace lockstep;
using namespace lockstep::cuda;

namespace {
cudnn::Descriptor describe_h100() {
  constexpr char json[] = R"({"deviceVer": 900, "multiProcessorCount": 132, "warpSize": 32,
    "maxSharedMemoryPerBlock": 49152, "maxSharedMemoryPerBlockOptin": 232448, "reservedSharedMemoryPerBlock": 1024,
    "maxRegistersPerSM": 65536, "maxCtasPerSM": 32, "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048,
    "regsPerBlock": 65536, "totalGlobalMem": 85017493504, "smClockRateKHz": 1980000, "l2CacheSize": 52428800,
    "maxBlockSize": [1024, 1024, 64], "memClockRateKHz": 2619000, "maxGridSize": [2147483647, 65535, 65535],
    "supportCoopLaunch": 1, "pciDeviceId": 0, "isTccDriver": 0, "cudaDeviceId": 0, "driverVer": 13000,
    "deviceName": "NVIDIA H100 80GB HBM3"})";
  return cudnn::Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
      .set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, sizeof json, json)
      .finalize();
}

/// Plans a training step, and has cuDNN build every pass of each convolution in it as the back end restates it.
template <class Net>
void check_plans(Index batch, int convolutions) {
  using B = test::EmulatedDevice<Bfloat16>::Backend;
  B backend(test::EmulatedDevice<Bfloat16>{});
  B::planned.clear();
  const Program<B> program(backend, KernelMakers<B>::of<typename Net::Root>(), graph::build<typename Net::Root>({}),
                           {.batch = batch, .mode = Mode::training});
  std::erase_if(B::planned, [](const auto& each) { return is_dense(each.sizes); });
  CHECK(std::ssize(B::planned) == 3 * convolutions);

  const cudnn::Descriptor h100 = describe_h100();
  for (const auto& [sizes, pass, workspace] : B::planned) {
    cudnn::Engines engines(sizes, pass, CUDNN_DATA_BFLOAT16, {.properties = &h100}, /*deterministic=*/true, workspace);
    int engine = 0;
    while (engine < engines.count() && !engines.select(engine)) ++engine;
    const std::string what =
        fmt::format("{} to {} channels, pass {}", sizes.input_channels, sizes.output_channels, static_cast<int>(pass));
    CHECK_MESSAGE(engine < engines.count(), what);
  }
}
}  // namespace

TEST_CASE("every convolution of every reference model has a cuDNN plan on an H100") {
  check_plans<models::C3d<>>(32, 8);
  check_plans<models::C3dSmall<>>(32, 4);
  check_plans<models::ConvLstm<9, 20>>(32, 2);
  check_plans<models::UNet<>>(8, 19);
  check_plans<models::Cifar10<>>(128, 2);
}

TEST_CASE("a GPU that is not there is named as the cause") {
  int count = 0;
  const bool some = cudaGetDeviceCount(&count) == cudaSuccess;
  CHECK_THROWS_WITH_AS(Streams({.index = 99}), doctest::Contains(some ? "there is no GPU 99" : "cannot use a GPU: "),
                       Error);
}
