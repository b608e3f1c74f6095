// Describes steps, and writes the table of a `Profile`.
#pragma once

#include "lockstep/runtime/profile.hpp"

namespace lockstep {

LOCKSTEP_COMPILED StepProfile describe(const graph::Step& step, Index rows, int products) {
  StepProfile profile{step.first->name, layer_kind(*step.first)};
  for (const graph::Node* node = step.first; node != step.last;) profile.kinds += '+' + layer_kind(*++node);
  if (const auto* convolution = step.first->as<ops::Convolution>()) {
    const ops::ConvolutionSizes& sizes = convolution->sizes;
    profile.flops =
        2.0 * products * static_cast<double>(rows * sizes.batch * sizes.window.outputs() * sizes.weight_size());
  }
  return profile;
}

LOCKSTEP_COMPILED std::string to_string(const Profile& profile) {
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
