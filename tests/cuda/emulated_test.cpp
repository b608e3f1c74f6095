#include "cuda/emulated_device.hpp"
#include "cuda/gpu_cases.hpp"
#include "cuda/whole_models.hpp"

using namespace lockstep;
using test::EmulatedDevice;

TEST_CASE_TEMPLATE("on the host, every layer's grids agree with the reference", Precision, Float32, Bfloat16) {
  test::check_layers<EmulatedDevice, Precision>();
}

TEST_CASE("on the host, the published models' blocks agree with the reference") {
  test::check_blocks<EmulatedDevice>();
}

// Plain sums make this take minutes, so it runs only with --no-skip.
TEST_CASE("on the host, whole published models follow the CPU" * doctest::skip()) {
  test::check_whole_models<EmulatedDevice>();
}

TEST_CASE("on the host, the GPU's trainer behaves in float32") { test::check_trainer(EmulatedDevice<Float32>{}, 1e-4); }
TEST_CASE("on the host, the GPU's trainer behaves in bfloat16") {
  test::check_trainer(EmulatedDevice<Bfloat16>{}, 3e-2);
}
TEST_CASE("on the host, float16 lowers its loss scale until a step fits") {
  test::check_loss_scaling<EmulatedDevice>();
}
TEST_CASE("on the host, the GPU's losses, optimizers and sequences behave") {
  test::check_recipes(EmulatedDevice<Bfloat16>{}, 3e-2);
}
