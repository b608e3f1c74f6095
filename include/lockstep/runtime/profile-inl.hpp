// Describes kernels, and writes the table of a `Profile`.
#pragma once

#include "lockstep/ops/attention.hpp"
#include "lockstep/ops/convolution.hpp"
#include "lockstep/ops/matmul.hpp"
#include "lockstep/runtime/profile.hpp"

namespace lockstep {

LOCKSTEP_COMPILED KernelProfile describe(const graph::NodeGroup& group, Index batch,
                                         const std::vector<bool>& gradients) {
  const graph::Node& first = group.first();
  KernelProfile profile{first.name, {}};
  for (const graph::Node* node : group.nodes) profile.kinds.append(node == &first ? "" : "+").append(node->kind);
  // Each gradient takes as many products as the forward pass.
  int passes = gradients.empty() || first.variables.empty() || first.frozen ? 1 : 2;
  for (const graph::Value& input : first.inputs) passes += !gradients.empty() && gradients.begin()[input.id] ? 1 : 0;
  Index depth = first.as<ops::MatMul>() ? first.inputs[0].shape.channels() : 0;
  if (const auto* convolution = first.as<ops::Convolution>())
    depth = convolution->sizes.weight_size() / convolution->sizes.output_channels;
  profile.flops = 2.0 * passes * static_cast<double>(first.output.elements(batch) * depth);
  if (const auto* op = first.as<ops::Attention>()) {
    const Dims keys = op->part(group.layouts.data()[op->source_of(op->key)], op->key).extents;
    const Index values = first.output.shape.channels(), queries = first.output.elements(batch) / values;
    const Index widths = keys.channels() * std::max(op->heads, 1) + values;
    profile.flops = (passes > 1 ? 6.0 : 2.0) * static_cast<double>(queries * keys[keys.rank() - 2] * widths);
  }
  return profile;
}

LOCKSTEP_COMPILED std::string to_string(const Profile& profile) {
  constexpr double mebibyte = 1 << 20;
  std::string text =
      fmt::format("{} at batch {}: the mean of {} runs\n{:<24} {:<34} {:>10} {:>11} {:>8} {:>8}  kernel\n",
                  profile.training ? "Training" : "Inference", profile.batch, profile.runs, "layer", "kind",
                  "forward ms", "backward ms", "GFLOP/s", "MiB");
  const auto line = [&](const KernelProfile& kernel) {
    const double seconds = kernel.forward_seconds + kernel.backward_seconds;
    text += fmt::format("{:<24} {:<34} {:10.3f} {:11.3f} {:8.0f} {:8.1f}  {}\n", kernel.layer, kernel.kinds,
                        1e3 * kernel.forward_seconds, 1e3 * kernel.backward_seconds,
                        seconds > 0 ? kernel.flops / seconds / 1e9 : 0, static_cast<double>(kernel.bytes) / mebibyte,
                        kernel.algorithm);
  };
  KernelProfile total{.layer = "total", .kinds = "(MiB of the shared arena)", .bytes = profile.arena_bytes};
  for (const KernelProfile& kernel : profile.kernels) {
    line(kernel);
    total.flops += kernel.flops;
    total.forward_seconds += kernel.forward_seconds;
    total.backward_seconds += kernel.backward_seconds;
  }
  line(total);
  return text;
}

}  // namespace lockstep
