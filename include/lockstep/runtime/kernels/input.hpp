// Brings one of the caller's batches into the arena.
#pragma once

#include "lockstep/ops/input.hpp"
#include "lockstep/runtime/kernel.hpp"

namespace lockstep {

template <class B>
class InputKernel final : public Kernel<B> {
  using Stored = typename B::Activation;

 public:
  InputKernel(B& backend, const KernelContext& context, const ops::Input& op)
      : backend_(backend), op_(op), size_(context.batch * op.shape.size()) {}

  graph::Needs needs() const override { return {}; }

  void forward(const Addresses<B>& at) override {
    const ops::InputSource* source = &at.state->inputs[op_.slot];
    if (op_.element == ops::Element::label) backend_.for_each(size_, ops::ReadLabels<Stored>{source, at.output});
    if (op_.element != ops::Element::real) return;
    using Read = ops::ReadInput<typename B::Lanes, Stored>;
    backend_.for_each(ceil_div(size_, B::Lanes::width),
                      Read{source, at.output, size_, static_cast<int>(op_.shape.channels())});
  }
  void backward(const Addresses<B>& /*at*/) override {}

 private:
  B& backend_;
  ops::Input op_;
  Index size_;
};

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::Input& op) {
  return std::make_unique<InputKernel<B>>(backend, context, op);
}

}  // namespace lockstep
