#include "cuda/emulated_device.hpp"
#include "cuda/gpu_cases.hpp"

using namespace lockstep;
using test::EmulatedDevice;

TEST_CASE_TEMPLATE("on the host, every layer's grids agree with the reference", Precision, Float32, Bfloat16) {
  test::check_layers<EmulatedDevice, Precision>();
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
