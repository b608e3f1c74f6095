// Gives every replica the samples of all, and each sample the sum of the gradients that the replicas find for it.
#pragma once

#include "lockstep/ops/sources.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/runtime/kernels/arrays.hpp"

namespace lockstep {

namespace bodies {
/// Moves one element between a replica's own samples and their place in the whole batch. A blank sample has none.
template <class Stored, class Real>
struct MoveOwnSamples {
  const ops::StepState* step;
  Index sample_size;
  Real* whole;
  const Stored* from;  ///< null to move the other way
  Stored* to;

  constexpr void operator()(Index i) const {
    const bool is_real = step->share > 0;
    const Index place = step->first_sample * sample_size + i;
    if (!from) to[i] = static_cast<Stored>(is_real ? whole[place] : Real{0});
    if (from && is_real) whole[place] = static_cast<Real>(from[i]);
  }
};
}  // namespace bodies

template <class B>
class WholeBatchKernel final : public Kernel<B> {
  using Real = typename B::Real;
  using Move = bodies::MoveOwnSamples<typename B::Activation, Real>;

 public:
  WholeBatchKernel(B& backend, const KernelContext& context)
      : backend_(backend),
        shares_(context.shares_batch),
        batch_(context.batch),
        sample_size_(context.group.inputs[0].size()),
        size_(context.group.output().size()) {}

  graph::Needs needs() const override {
    return {.forward_scratch_bytes = bytes_of<Real>(size_), .backward_scratch_bytes = bytes_of<Real>(size_)};
  }

  void forward(const Addresses<B>& at) override {
    if (!shares_) return convert(backend_, at.inputs[0], at.output, size_);
    Real* whole = as<Real>(at.scratch);
    clear(backend_, whole, size_);
    backend_.for_each(batch_ * sample_size_, Move{at.state, sample_size_, whole, at.inputs[0], nullptr});
    at.collective->sum(Message::of(whole, size_));
    convert(backend_, whole, at.output, size_);
  }

  void backward(const Addresses<B>& at) override {
    if (!shares_) return convert(backend_, at.output_gradient, at.input_gradients[0], size_);
    Real* whole = as<Real>(at.scratch);
    convert(backend_, at.output_gradient, whole, size_);
    at.collective->sum(Message::of(whole, size_));
    backend_.for_each(batch_ * sample_size_, Move{at.state, sample_size_, whole, nullptr, at.input_gradients[0]});
  }

 private:
  B& backend_;
  bool shares_;
  Index batch_, sample_size_, size_;
};

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::WholeBatch& /*op*/) {
  return std::make_unique<WholeBatchKernel<B>>(backend, context);
}

}  // namespace lockstep
