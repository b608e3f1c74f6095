#include "cuda/gpu_cases.hpp"
#include "lockstep/cuda.cuh"

using namespace lockstep;

TEST_CASE("every layer agrees with the reference in float16") { test::check_layers<CudaDeviceWith, Float16>(); }
TEST_CASE("float16 lowers its loss scale until a step fits") { test::check_loss_scaling<CudaDeviceWith>(); }
