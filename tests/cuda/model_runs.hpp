// A short training run of a reference model, on a device whose unit may be built by another compiler.
#pragma once

#include "../../bench/step_timing.hpp"
#include "support/trainer_cases.hpp"

namespace lockstep::test {

struct ModelRun {
  std::vector<float> losses;
  std::vector<float> gradient;
  std::vector<float> values;
};

ModelRun run_model(const std::string& model, Index batch, const auto& device) {
  return bench::with_model(model, [&]<class Net>(std::type_identity<Net>, Index /*cpu_batch*/, Index /*gpu_batch*/) {
    Net net;
    if (model == "c3d") {  // a batch norm after an all but dead unit would multiply rounding by 1 / sqrt(epsilon)
      for (const char* name : {"30.bias", "33.bias"}) net.set_variable(name, std::vector<float>(4096, 1));
    }
    const bench::RandomBatch<Net> data(batch);
    Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 1}, device};
    const std::vector<float> first = values_of(net);
    trainer.step(data.samples, data.labels);
    ModelRun run{.gradient = values_of(net)};
    std::ranges::transform(first, run.gradient, run.gradient.begin(), std::minus{});
    run.gradient.resize(static_cast<std::size_t>(net.model().weights->layout().trained));

    std::ranges::copy(first, net.model().weights->write());
    trainer.set_schedule([&](Index /*step*/) { return model == "c3d" ? 1e-6 : 1e-3; });  // C3D's gradients are huge
    for (int step = 0; step < 3; ++step) run.losses.push_back(trainer.step(data.samples, data.labels));
    run.values = values_of(net);
    return run;
  });
}

// On a GPU, in deterministic mode.
ModelRun run_in_float32(const std::string& model, Index batch);
ModelRun run_in_bfloat16(const std::string& model, Index batch);

}  // namespace lockstep::test
