// What the GPU back end must do, on a GPU or emulated. `Device` is a template on the precision.
#pragma once

#include "lockstep/cuda/options.hpp"
#include "support/layer_cases.hpp"
#include "support/recipe_cases.hpp"

namespace lockstep::test {

/// A few roundings of each type.
template <class Precision>
inline constexpr double tolerance = std::same_as<Precision, Float32>   ? 1e-4
                                    : std::same_as<Precision, Float16> ? 3e-3
                                                                       : 2e-2;

template <template <class> class Device, class Precision>
void check_layers() {
  const Device<Precision> device{.deterministic = true};
  std::vector<LayerCase> cases = layer_cases();
  cases.push_back({"many runs and slabs", model_of<Input<30, 31, 264>, ELU, BatchNorm, MaxPool2d<2, 2>>});
  cases.push_back({"many runs, odd channels", model_of<Input<30, 31, 3>, Conv2d<3, 3, 13>, ELU, BatchNorm>});
  for (const LayerCase& each : cases) {
    INFO(each.name);
    // Without the inputs' gradients, first layers are folded.
    for (const Mode mode : {Mode::differentiation, Mode::training}) {
      Comparison comparison(each.make(), 5, mode);
      if (!std::same_as<Precision, Float32>) comparison.coarsen();
      comparison.check(device, tolerance<Precision>);
    }
  }
}

/// In float32 only: in 16 bits, rounding flips some of the ReLUs that lie deep in a block.
template <template <class> class Device>
void check_blocks() {
  for (const LayerCase& each : block_cases()) {
    INFO(each.name);
    Comparison(each.make(), 2, Mode::training).check(Device<Float32>{.deterministic = true}, tolerance<Float32>);
  }
}

template <template <class> class Device>
void check_loss_scaling() {
  Tensor<float, Dynamic, 4> samples(1);
  std::ranges::fill(samples, 0.001F);
  Network<Input<4>, Dense<2, NoBias>, Dense<2, NoBias>> steep;
  steep.set_variable("1.weight", std::vector<float>{100, 0, -100, 0});
  const std::vector<float> before = steep.variable("0.weight");
  Trainer trainer{steep, SoftmaxCrossEntropy{}, SGD{}, Device<Float16>{}};
  const Tensor<int, Dynamic> labels(1);
  // The hidden gradient is near 100, so it overflows float16 until the scale has halved from 4096 to 512.
  for (int step = 0; step < 3; ++step) CHECK(trainer.step(samples, labels) > 0);
  CHECK(steep.variable("0.weight") == before);
  CHECK(trainer.step(samples, labels) > 0);
  CHECK(steep.variable("0.weight")[0] - before[0] == doctest::Approx(0.01 * 100 * 0.001).epsilon(0.1).scale(0));
}

}  // namespace lockstep::test
