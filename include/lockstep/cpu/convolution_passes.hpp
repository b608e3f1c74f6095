// The passes that one convolution needs, as the fused kernels call them.
#pragma once

#include "lockstep/cpu/convolution.hpp"
#include "lockstep/runtime/kernel.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

class ConvolutionPasses {
  using Pass = convolution::Pass;

 public:
  static constexpr bool writes_anywhere = true;  ///< so its raw output may lie in the place of the kernel's output

  using Planned = std::unique_ptr<const convolution::PassKernel>;
  using Chooser = Planned(const ops::ConvolutionSizes&, Pass, int threads, convolution::Use);

  ConvolutionPasses(Threads& threads, const KernelContext& context, Chooser* choose) : threads_(threads) {
    const ops::ConvolutionSizes sizes = context.convolution_sizes();
    const auto plan = [&](Pass pass) {
      return choose(sizes, pass, threads_.count(),
                    context.training ? convolution::Use::training : convolution::Use::inference);
    };
    channels_ = static_cast<int>(sizes.output_channels);
    forward_ = plan(Pass::forward);
    if (context.training && !context.group.fused.convolution->frozen) weight_gradient_ = plan(Pass::weight_gradient);
    if (context.has_gradient(0)) input_gradient_ = plan(Pass::input_gradient);
  }

  int pitch() const { return channels_; }

  std::string name() const {
    std::string text(forward_->name());
    if (input_gradient_) text.append("; to input: ").append(input_gradient_->name());
    if (weight_gradient_) text.append("; to weights: ").append(weight_gradient_->name());
    return text;
  }

  graph::Needs needs() const {
    const auto scratch = [&](const Planned& pass) {
      return pass ? bytes_of<float>(pass->scratch_size(threads_.count())) : 0;
    };
    return {.forward_scratch_bytes = scratch(forward_),
            .backward_scratch_bytes = std::max(scratch(weight_gradient_), scratch(input_gradient_)),
            .keeps_inputs = weight_gradient_ != nullptr,
            .kept_bytes = bytes_of<float>(forward_->kept_size()),
            .adds_to_input_gradient = input_gradient_ && input_gradient_->accumulates()};
  }

  void forward(const ConvolutionAddresses<float>& at, const convolution::Finish& finish = {}) const {
    float *scratch = as<float>(at.scratch), *kept = as<float>(at.kept);
    if (!at.kept_is_current && forward_->kept_size() > 0) forward_->keep(threads_, at.weights, kept, scratch);
    forward_->run(threads_, {at.input, at.weights, at.output, false, finish, kept}, scratch);
  }

  void backward(const ConvolutionAddresses<float>& at) const {
    float* scratch = as<float>(at.scratch);
    if (at.weight_gradient) weight_gradient_->run(threads_, {at.output, at.input, at.weight_gradient}, scratch);
    if (at.input_gradient) {
      input_gradient_->run(threads_, {at.output, at.weights, at.input_gradient, at.adds_to_input_gradient}, scratch);
    }
  }

 private:
  Threads& threads_;
  int channels_;
  Planned forward_, input_gradient_, weight_gradient_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
