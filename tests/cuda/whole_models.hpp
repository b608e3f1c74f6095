// Compares the GPU back end with the CPU's on each published architecture, at full depth but on small inputs.
#pragma once

#include "lockstep/cuda/options.hpp"
#include "support/layer_cases.hpp"

namespace lockstep::test {

struct WholeModel {
  const char* name;
  Model (*make)();
};
std::vector<WholeModel> whole_models();

/// A training pass on two seeded samples.
template <class Device, class B = typename Device::Backend>
Derivatives training_pass(const Model& model, const Device& device) {
  const RandomInputs samples(model.graph(), 2, Random(8));
  Executor<B> executor(device, model, case_kernels<B>());
  const auto upstream = [](Index i) { return static_cast<float>(Random(9).normal(i)); };
  return differentiate(executor, samples.inputs, upstream, Mode::training);
}
Derivatives training_pass_on_cpu(const Model& model);

template <template <class> class Device>
void check_whole_model(const WholeModel& whole) {
  const Model model = whole.make();
  const Derivatives cpu = training_pass_on_cpu(model);
  const Derivatives exact = training_pass(model, Device<Float32>{.deterministic = true});
  const Derivatives narrow = training_pass(model, Device<Bfloat16>{.deterministic = true});
  const std::array errors{relative_error(exact.output, cpu.output), relative_error(exact.variables, cpu.variables),
                          relative_error(narrow.output, cpu.output)};
  fmt::print("{}: errors of the output {:.1e} and the gradient {:.1e}; in bfloat16, of the output {:.1e}\n", whole.name,
             errors[0], errors[1], errors[2]);
  CHECK(errors[0] < 1e-4);
  CHECK(errors[1] < 1e-2);
  CHECK(errors[2] < 5e-2);
}

/// Each is a subcase, which `--subcase=NAME` picks.
template <template <class> class Device>
void check_whole_models() {
  for (const WholeModel& each : whole_models()) {
    SUBCASE(each.name) { check_whole_model<Device>(each); }
  }
}

}  // namespace lockstep::test
