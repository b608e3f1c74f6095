// The kernel of attention, around a back end's own algorithm.
#pragma once

#include "lockstep/ops/attention.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/runtime/kernels/axis_reduction.hpp"

namespace lockstep {

/// The memory of one call, by role. A gradient that is not wanted is null.
template <class Stored>
struct AttentionAddresses {
  Array<const Stored*, 3> inputs{};
  Array<Stored*, 3> gradients{};
  const Stored* bias = nullptr;
  Stored* bias_gradient = nullptr;
  Stored* output = nullptr;
  const Stored* output_gradient = nullptr;
  std::byte *saved = nullptr, *scratch = nullptr;
  const ops::StepState* step = nullptr;
};

/// Finds the matrices in the inputs, and sums the gradients of those that broadcast. `B::Attention` does the rest.
template <class B>
class AttentionKernel final : public Kernel<B> {
  using Stored = typename B::Activation;
  using Algorithm = typename B::Attention;

 public:
  AttentionKernel(B& backend, const KernelContext& context, const ops::Attention& op)
      : backend_(backend), op_(op), algorithm_(backend, lay_out(context), context.training) {}

  std::string name() const override { return std::string(Algorithm::name); }

  graph::Needs needs() const override {
    graph::Needs needs = algorithm_.needs();
    needs.backward_scratch_bytes += scratch_.bytes();
    needs.keeps_inputs = true;
    return needs;
  }

  void forward(const Addresses<B>& at) override { algorithm_.forward(bind(at)); }

  void backward(const Addresses<B>& at) override {
    const auto full = [&](int k) { return sums_.data()[k].target(at.input_gradients[k], at.scratch); };
    AttentionAddresses<Stored> own = bind(at);
    for (int role = 0; role < 3; ++role) own.gradients[role] = full(op_.source_of(role));
    if (own.bias) own.bias_gradient = full(op_.sources);
    own.scratch += scratch_.bytes();
    algorithm_.backward(own);
    for (int k = 0; k < std::ssize(sums_); ++k)
      sums_.data()[k].finish(backend_, full(k), at.input_gradients[k], at.scratch);
  }

 private:
  ops::AttentionLayout lay_out(const KernelContext& context) {
    const graph::NodeGroup& group = context.group;
    const TensorLayout output = group.output().dense(context.batch);
    ops::AttentionLayout layout{
        .output = op_.split_heads(output), .padding = group.first().padding, .causal = op_.causal};
    const auto plan_sum = [&](const Dims& full) {
      const std::size_t k = sums_.size();
      sums_.emplace_back(full, context.has_gradient(k) ? group.layouts[k].extents : full, scratch_);
    };
    for (int role = 0; role < 3; ++role) {
      const TensorLayout& input = group.layouts.data()[op_.source_of(role)];
      Dims full = output.extents.with_channels(input.extents.channels());
      full[full.rank() - 2] = input.extents[input.rank() - 2];
      layout.inputs[role] = op_.part(input.broadcast_to(full), role);
      layout.gradients[role] = op_.part(TensorLayout::dense(full), role);
      if (role == op_.key) layout.key_elements = op_.part(TensorLayout::dense(input.extents).broadcast_to(full), role);
      if (role < op_.sources) plan_sum(full);
    }
    if (std::ssize(group.layouts) > op_.sources) {
      layout.bias = group.layouts.back().broadcast_to(layout.scores());
      plan_sum(layout.scores());
    }
    layout.scale = op_.scale != 0 ? op_.scale : 1 / std::sqrt(static_cast<double>(layout.width()));
    return layout;
  }

  AttentionAddresses<Stored> bind(const Addresses<B>& at) const {
    AttentionAddresses<Stored> own{.bias = std::ssize(sums_) > op_.sources ? at.inputs[op_.sources] : nullptr,
                                   .output = at.output,
                                   .output_gradient = at.output_gradient,
                                   .saved = at.saved,
                                   .scratch = at.scratch,
                                   .step = at.state};
    for (int role = 0; role < 3; ++role) own.inputs[role] = at.inputs[op_.source_of(role)];
    return own;
  }

  B& backend_;
  ops::Attention op_;
  Partition scratch_;
  std::vector<BroadcastGradient<B>> sums_;  // for each input
  Algorithm algorithm_;                     // last, since `lay_out` fills those before it
};

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::Attention& op) {
  return std::make_unique<AttentionKernel<B>>(backend, context, op);
}

}  // namespace lockstep
