// Where a network's time and memory go, step by step.
#pragma once

#include <vector>

#include "lockstep/graph/fusion.hpp"
#include "lockstep/runtime/summary.hpp"

namespace lockstep {

/// One layer, or several that one kernel runs.
struct StepProfile {
  std::string layer, kinds;
  std::string kernel{};        ///< for a convolution: the algorithm of each pass
  double flops = 0;            ///< of a run's products, counted as direct sums
  Index bytes = 0;             ///< of its output, and of what it keeps
  double forward_seconds = 0;  ///< of a run, on average; 0 on a GPU
  double backward_seconds = 0;
};

/// Of one shape of batch in one mode.
struct Profile {
  Index batch = 0;
  bool training = false;
  Index runs = 0;
  Index arena_bytes = 0;
  std::vector<StepProfile> steps{};
};

/// `products` is 1 for a forward pass, and 1 more for each gradient.
inline StepProfile describe(const graph::Step& step, Index rows, int products) {
  StepProfile profile{step.first->name, layer_kind(*step.first)};
  for (const graph::Node* node = step.first; node != step.last;) profile.kinds += '+' + layer_kind(*++node);
  if (const auto* convolution = step.first->as<ops::Convolution>()) {
    const ops::ConvolutionSizes& sizes = convolution->sizes;
    profile.flops =
        2.0 * products * static_cast<double>(rows * sizes.batch * sizes.window.outputs() * sizes.weight_size());
  }
  return profile;
}

/// A table with a line for each step. Winograd's tiles save products, so GFLOP/s can pass the processor's peak.
inline std::string to_string(const Profile& profile) {
  constexpr double mebibyte = 1 << 20;
  std::string text =
      fmt::format("{} at batch {}: the mean of {} runs\n{:<24} {:<34} {:>10} {:>11} {:>8} {:>8}  kernel\n",
                  profile.training ? "Training" : "Inference", profile.batch, profile.runs, "layer", "kind",
                  "forward ms", "backward ms", "GFLOP/s", "MiB");
  const auto line = [&](const StepProfile& step) {
    const double seconds = step.forward_seconds + step.backward_seconds;
    text += fmt::format("{:<24} {:<34} {:10.3f} {:11.3f} {:8.0f} {:8.1f}  {}\n", step.layer, step.kinds,
                        1e3 * step.forward_seconds, 1e3 * step.backward_seconds,
                        seconds > 0 ? step.flops / seconds / 1e9 : 0, static_cast<double>(step.bytes) / mebibyte,
                        step.kernel);
  };
  StepProfile total{.layer = "total", .kinds = "(MiB of the shared arena)", .bytes = profile.arena_bytes};
  for (const StepProfile& step : profile.steps) {
    line(step);
    total.flops += step.flops;
    total.forward_seconds += step.forward_seconds;
    total.backward_seconds += step.backward_seconds;
  }
  line(total);
  return text;
}

}  // namespace lockstep
