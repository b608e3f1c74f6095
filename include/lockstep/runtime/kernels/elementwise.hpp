// Runs a chain of element-wise operations in one pass over memory.
#pragma once

#include "lockstep/runtime/kernels/axis_reduction.hpp"
#include "lockstep/runtime/kernels/chain.hpp"
#include "lockstep/runtime/kernels/copy.hpp"

namespace lockstep {

template <class B>
class ElementwiseKernel final : public Kernel<B> {
  using Stored = typename B::Activation;
  using Chain = bodies::Chain<typename B::Lanes, Stored, typename B::Real, B::tile_registers>;

 public:
  ElementwiseKernel(B& backend, const KernelContext& context) : backend_(backend) {
    const graph::NodeGroup& group = context.group;
    std::vector<TensorLayout> layouts{group.output().dense(context.batch)};
    const Dims full = layouts[0].extents;
    for (const TensorLayout& input : group.layouts) layouts.push_back(input.broadcast_to(full));
    chain_.loop = strided_loop<B>(layouts);
    for (int operands = 0, earlier = group.inputs[0].id; const graph::Node* node : group.nodes) {
      auto& [formula, operand] = chain_.links[chain_.length++];
      const auto* activation = node->as<ops::Activation>();
      formula = activation ? ops::Formula{.activation = *activation} : node->as<ops::Elementwise>()->formula;
      if (node->inputs.size() == 2) operand = ++operands, formula.swapped = node->inputs[0].id != earlier;
      earlier = node->output.id;
      const bool scales = operand == 0 && formula.function == ops::Formula::Function::multiply;
      linear_ &= formula.is_linear() || scales;
    }
    // An input that reaches the output through additions alone has the output's gradient.
    bool only_added = true;
    for (int k = chain_.length - 1; k >= 0 && only_added; --k) {
      const auto [formula, operand] = chain_.links[k];
      only_added = formula.function == ops::Formula::Function::add;
      if (only_added && operand > 0) is_added_[operand] = true;
    }
    is_added_[0] = only_added;
    for (std::size_t k = 0; k < group.inputs.size(); ++k) {
      const bool added = is_added_.data()[k];
      sums_.emplace_back(full, context.has_gradient(k) ? group.layouts[k].extents : full, scratch_, added);
      if (added && k > 0 && context.has_gradient(k) && !sums_[k].is_needed()) shortcut_ = static_cast<int>(k);
    }
  }

  graph::Needs needs() const override {
    return {.backward_scratch_bytes = scratch_.bytes(), .keeps_inputs = !linear_, .shortcut = shortcut_};
  }

  void forward(const Addresses<B>& at) override { run(bodies::ChainForward<Chain, Stored>{bind(at), at.output}); }

  void backward(const Addresses<B>& at) override {
    bodies::ChainBackward<Chain, Stored> body{bind(at), at.output_gradient, {}};
    bool writes = false;
    for (int k = 0; k < std::ssize(sums_); ++k) {
      const auto& sum = sums_.data()[k];
      if (k != shortcut_ && !(is_added_[k] && sum.is_needed()))
        body.gradients[k] = sum.target(at.input_gradients[k], at.scratch);
      writes |= body.gradients[k] != nullptr;
    }
    if (writes) run(body);
    for (int k = 0; k < std::ssize(sums_); ++k) {
      sums_.data()[k].finish(backend_, is_added_[k] ? at.output_gradient : body.gradients[k], at.input_gradients[k],
                             at.scratch);
    }
  }

 private:
  const Chain& bind(const Addresses<B>& at) {
    std::copy_n(at.inputs, sums_.size(), chain_.inputs.begin());
    return chain_;
  }
  void run(const auto& body) { backend_.for_each(chain_.loop.tiles(), body, chain_.loop.cost(B::Lanes::width)); }

  B& backend_;
  Chain chain_;
  bool linear_ = true;
  Array<bool, Chain::longest + 1> is_added_{};
  int shortcut_ = -1;
  Partition scratch_;
  std::vector<BroadcastGradient<B>> sums_;  // for each input
};

template <class B, class Op>
  requires std::same_as<Op, ops::Elementwise> || std::same_as<Op, ops::Activation>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const Op& /*first*/) {
  return std::make_unique<ElementwiseKernel<B>>(backend, context);
}

}  // namespace lockstep
