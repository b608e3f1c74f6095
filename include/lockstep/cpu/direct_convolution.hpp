// Runs a fused convolution with no pass of its own over the output: the convolution writes it, and applies the bias,
// a norm with known statistics, the shortcut and the activation to each part that it completes.
#pragma once

#include "lockstep/cpu/convolution_passes.hpp"
#include "lockstep/ops/shortcut_passes.hpp"
#include "lockstep/runtime/kernels/fused_convolution.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

template <class B>
class DirectConvolutionKernel final : public Kernel<B> {
 public:
  static bool suits(const KernelContext& context) {
    const graph::FusedConvolution& fused = context.group.fused;
    if (!fused.convolution || fused.pool || (fused.norm && context.differentiates())) return false;
    if (fused.before && (fused.norm || fused.add || fused.after)) return false;
    const auto* activation = context.group.last().as<ops::Activation>();
    // Only a ReLU's gradient can be had from its output.
    return !activation || activation->function == ops::Activation::Kind::relu || !context.differentiates();
  }

  DirectConvolutionKernel(B& backend, const KernelContext& context, typename B::Convolution convolution)
      : backend_(backend),
        graph_(context.graph),
        fused_(context.group.fused),
        convolution_(std::move(convolution)),
        positions_(static_cast<int>(context.rows() * context.group.output().shape.positions())),
        channels_(convolution_.pitch()),
        activates_(fused_.before || fused_.after) {
    if (activates_) activation_ = *context.group.last().as<ops::Activation>();
  }

  std::string name() const override { return convolution_.name(); }

  graph::Needs needs() const override {
    graph::Needs needs = convolution_.needs();
    needs.forward_scratch_bytes += 2 * table_bytes();
    needs.backward_scratch_bytes = std::max(needs.backward_scratch_bytes, backend_.reduce_bytes(positions_, channels_));
    needs.keeps_output = activates_;
    needs.shortcut = fused_.add ? 1 : -1;
    return needs;
  }

  void forward(const Addresses<B>& at) override {
    ops::FoldNorm fold;
    auto& e = fold.epilogue;
    e.channels = e.pitch = channels_;
    e.slope = as<float>(at.scratch);
    e.offset = as<float>(at.scratch, table_bytes());
    if (bias()) e.bias = at.value(*bias());
    if (fused_.norm) e.norm = *fused_.norm->as<ops::BatchNorm>();
    for (int v = 0; fused_.norm && v < ops::BatchNorm::variable_count; ++v)
      e.norm_variables[v] = at.value(graph_.variable(fused_.norm->variables.data()[v]));

    ConvolutionAddresses<float> addresses = at.for_convolution(weight(), at.output);
    addresses.scratch += 2 * table_bytes();
    if (!bias() && !fused_.norm && !fused_.add && !activates_) return convolution_.forward(addresses);
    backend_.for_each(channels_, fold);
    convolution_.forward(addresses, {e.slope, e.offset, fused_.add ? at.inputs[1] : nullptr, activation_});
  }

  void backward(const Addresses<B>& at) override {
    if (activates_) rectify_gradient(backend_, at, Index{positions_} * channels_);
    if (float* totals = bias() ? at.gradient(*bias()) : nullptr) {
      backend_.reduce(positions_, channels_,
                      ops::BiasGradient<typename B::Lanes>{at.output_gradient, totals, channels_}, at.scratch);
    }
    convolution_.backward(at.for_convolution(weight(), at.output_gradient));
  }

 private:
  Index table_bytes() const { return round_up(bytes_of<float>(channels_), Partition::alignment); }
  const graph::Variable& weight() const {
    return graph_.variable(fused_.convolution->variables[ops::Convolution::weight]);
  }
  const graph::Variable* bias() const {
    const std::vector<int>& variables = fused_.convolution->variables;
    return variables.size() > ops::Convolution::bias ? &graph_.variable(variables[ops::Convolution::bias]) : nullptr;
  }

  B& backend_;
  const graph::Graph& graph_;
  graph::FusedConvolution fused_;
  typename B::Convolution convolution_;
  int positions_, channels_;
  bool activates_;
  ops::Activation activation_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
