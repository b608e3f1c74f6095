// The kernel of `matmul`, on a back end's `multiply`.
#pragma once

#include "lockstep/ops/matmul.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/runtime/kernels/axis_reduction.hpp"

namespace lockstep {

/// For Y = A B with the gradient G, those of the inputs are G B' and A' G.
template <class B>
class MatMulKernel final : public Kernel<B> {
  using Product = ops::MatrixProduct;

 public:
  MatMulKernel(B& backend, const KernelContext& context) : backend_(backend) {
    TensorLayout left = context.group.layouts[0], right = context.group.layouts[1];
    if (left.rank() == 2) left = left.with_unit_axis(1);  // vectors become matrices
    if (right.rank() == 2) right = right.with_unit_axis(2);
    while (left.rank() < right.rank()) left = left.with_unit_axis(1);
    while (right.rank() < left.rank()) right = right.with_unit_axis(1);
    // With one matrix on the right, all rows on the left are one product, and its gradient needs no further sum.
    const Dims stacked{1, left.extents.positions(), left.extents.channels()},
        single{1, left.extents.channels(), right.extents.channels()};
    const auto rows = left.reshaped(stacked);
    const auto matrix = right.extents.size() == single.size() ? right.reshaped(single) : std::nullopt;
    if (rows && matrix) left = *rows, right = *matrix;
    Dims left_extents = left.extents, right_extents = right.extents;
    for (int axis = 0; axis < left.rank() - 2; ++axis) {
      left_extents[axis] = right_extents[axis] = std::max(left.extents[axis], right.extents[axis]);
    }
    product_ = Product{left.broadcast_to(left_extents), right.broadcast_to(right_extents)};
    const TensorLayout gradient = product_.result;
    gradients_ = {Product{gradient, Product::transposed(product_.right)},
                  Product{Product::transposed(product_.left), gradient}};
    scratch_.take(backend.multiply_bytes());
    sums_.emplace_back(left_extents, context.has_gradient(0) ? left.extents : left_extents, scratch_);
    sums_.emplace_back(right_extents, context.has_gradient(1) ? right.extents : right_extents, scratch_);
  }

  graph::Needs needs() const override {
    return {.forward_scratch_bytes = backend_.multiply_bytes(),
            .backward_scratch_bytes = scratch_.bytes(),
            .keeps_inputs = true};
  }

  void forward(const Addresses<B>& at) override {
    backend_.multiply(product_, at.inputs[0], at.inputs[1], at.output, at.scratch);
  }

  void backward(const Addresses<B>& at) override {
    const typename B::Activation* gradient = at.output_gradient;
    for (std::size_t k = 0; k < 2; ++k) {
      auto* full = sums_[k].target(at.input_gradients[k], at.scratch);
      if (!full) continue;
      backend_.multiply(gradients_[k], k == 0 ? gradient : at.inputs[0], k == 0 ? at.inputs[1] : gradient, full,
                        at.scratch);
      sums_[k].finish(backend_, full, at.input_gradients[k], at.scratch);
    }
  }

 private:
  B& backend_;
  Product product_{};
  std::array<Product, 2> gradients_{};
  Partition scratch_;
  std::vector<BroadcastGradient<B>> sums_;
};

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::MatMul& /*op*/) {
  return std::make_unique<MatMulKernel<B>>(backend, context);
}

}  // namespace lockstep
