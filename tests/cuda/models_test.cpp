// Built by g++ and linked with units built by nvcc, as users' programs mix the two.
#include "cuda/model_runs.hpp"
#include "lockstep/cpu/device.hpp"
#include "lockstep/cuda/handles.hpp"

using namespace lockstep;

namespace {
[[maybe_unused]] const int gpus = [] {
  try {
    return cuda::device_count();
  } catch (const Error& error) {
    std::printf("skipped: %s\n", error.what());
    std::exit(77);
  }
}();
}  // namespace

TEST_CASE("a short run of every model follows the CPU's, and repeats to the bit in deterministic mode") {
  for (const std::string model : {"c3d-small", "cifar10", "conv-lstm", "unet", "c3d"}) {
    INFO(model);
    constexpr Index batch = 16;
    const test::ModelRun cpu = test::run_model(model, batch, CpuDevice{});
    const test::ModelRun exact = test::run_in_float32(model, batch);
    const test::ModelRun narrow = test::run_in_bfloat16(model, batch);
    const auto errors = [&](const test::ModelRun& run) {
      return std::array{std::abs(double{run.losses[0]} / cpu.losses[0] - 1),
                        test::relative_error(run.losses, cpu.losses), test::relative_error(run.gradient, cpu.gradient)};
    };
    fmt::print("{}: losses {:.3f}; errors of the first loss, all losses, gradient: float32 {:.1e}, bfloat16 {:.1e}\n",
               model, fmt::join(cpu.losses, " "), fmt::join(errors(exact), " "), fmt::join(errors(narrow), " "));
    CHECK(errors(exact)[0] < 1e-4);
    CHECK(errors(exact)[1] < 1e-2);
    CHECK(errors(exact)[2] < 1e-2);
    CHECK(errors(narrow)[0] < 2e-2);
    CHECK(errors(narrow)[1] < 5e-2);
    CHECK((test::run_in_bfloat16(model, batch).values == narrow.values));
  }
}
