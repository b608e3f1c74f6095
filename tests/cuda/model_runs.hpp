// A short training run of a reference model, on a device whose unit may be built by another compiler.
#pragma once

#include "../../bench/step_timing.hpp"
#include "support/trainer_cases.hpp"

namespace lockstep::test {

struct ModelRun {
  std::vector<float> losses;
  std::vector<float> first_change;  ///< of all parameters: the gradient times the rate
  std::vector<float> values;
};

ModelRun run_model(const std::string& model, Index batch, const auto& device) {
  return bench::with_model(model, [&]<class Net>(std::type_identity<Net>, Index /*cpu_batch*/, Index /*gpu_batch*/) {
    Net net;
    if (model == "c3d") {  // a batch norm after an all but dead unit would multiply rounding by 1 / sqrt(epsilon)
      for (const char* name : {"30.bias", "33.bias"}) net.set_variable(name, std::vector<float>(4096, 1));
    }
    const bench::RandomBatch<Net> data(batch);
    Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 1e-4}, device};
    ModelRun run{.first_change = values_of(net)};
    run.first_change.resize(static_cast<std::size_t>(net.model().weights->layout().trained));
    for (int step = 0; step < 4; ++step) {
      run.losses.push_back(trainer.step(data.samples, data.labels));
      if (step == 0) std::ranges::transform(run.first_change, values_of(net), run.first_change.begin(), std::minus{});
    }
    run.values = values_of(net);
    return run;
  });
}

ModelRun run_on_gpu(const std::string& model, Index batch, bool float32, bool deterministic);

}  // namespace lockstep::test
