// The kernel of sums, means and maxima over axes.
#pragma once

#include "lockstep/ops/reduce.hpp"
#include "lockstep/runtime/kernels/axis_reduction.hpp"
#include "lockstep/runtime/kernels/copy.hpp"

namespace lockstep {

namespace bodies {
/// The elements that equal a maximum share its gradient. Without `ties`, this marks them with 1, so that they can be
/// counted. In `loop`, tensor 0 has the input's extents and tensor 1 is the output, broadcast to them.
template <class Lanes, class Stored>
struct ShareAmongLargest {
  ops::StridedLoop loop;
  const Stored *input, *output, *output_gradient, *ties;
  Stored* input_gradient;

  constexpr void operator()(Index number) const {
    using ops::select;
    using Value = typename Lanes::Value;
    const ops::StridedLoop::Tile tile = loop.locate(number);
    loop.for_each_register<Lanes>(tile, [&](int /*n*/, int row, int column, int count) {
      const auto load = [&](int tensor, const Stored* data) {
        return loop.window(tile, tensor, data).template load<Lanes>(row, column, count);
      };
      const Value share = ties ? load(1, output_gradient) / load(1, ties) : Value(1.0F);
      loop.window(tile, 0, input_gradient)
          .template store<Lanes>(row, column, count, select(load(0, input) == load(1, output), share, Value(0.0F)));
    });
  }
};
}  // namespace bodies

template <class B>
class ReduceKernel final : public Kernel<B> {
  using Stored = typename B::Activation;

 public:
  ReduceKernel(B& backend, const KernelContext& context, const ops::Reduce& op)
      : backend_(backend),
        is_max_(op.form == ops::Reduce::Kind::max),
        input_(context.group.layouts[0]),
        kept_(kept_by(op, input_.extents)),
        factor_(op.form == ops::Reduce::Kind::mean
                    ? static_cast<double>(kept_.size()) / static_cast<double>(input_.extents.size())
                    : 1) {}

  graph::Needs needs() const override {
    return {.forward_scratch_bytes = reduction_.scratch_bytes(),
            .backward_scratch_bytes = is_max_ ? count_.scratch_bytes() + bytes_of<Stored>(kept_.size()) : 0,
            .keeps_inputs = is_max_,
            .keeps_output = is_max_,
            .adds_to_input_gradient = !is_max_};
  }

  void forward(const Addresses<B>& at) override { reduction_(backend_, at.inputs[0], at.output, at.scratch); }

  void backward(const Addresses<B>& at) override {
    if (!is_max_) return spread_(backend_, at.output_gradient, at.input_gradients[0], at.adds_to_input_gradient);
    bodies::ShareAmongLargest<typename B::Lanes, Stored> body{
        loop_, at.inputs[0], at.output, at.output_gradient, nullptr, at.input_gradients[0]};
    Stored* ties = as<Stored>(at.scratch, count_.scratch_bytes());
    backend_.for_each(loop_.tiles(), body, loop_.cost(B::Lanes::width));
    count_(backend_, at.input_gradients[0], ties, at.scratch);
    body.ties = ties;
    backend_.for_each(loop_.tiles(), body, loop_.cost(B::Lanes::width));
  }

 private:
  static Dims kept_by(const ops::Reduce& op, Dims extents) {
    for (int axis = 1; axis < extents.rank(); ++axis) extents[axis] = op.reduces(axis - 1) ? 1 : extents[axis];
    return extents;
  }

  B& backend_;
  bool is_max_;
  TensorLayout input_;
  Dims kept_;  // the output's extents, with a 1 for each reduced axis
  double factor_;
  TensorLayout output_ = TensorLayout::dense(kept_).broadcast_to(input_.extents);
  AxisReduction<B> reduction_{input_.extents, kept_, {is_max_}, factor_}, count_{input_.extents, kept_};
  StridedCopy<B> spread_{output_, input_, factor_};
  ops::StridedLoop loop_ = strided_loop<B>(std::array{input_, output_});
};

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::Reduce& op) {
  return std::make_unique<ReduceKernel<B>>(backend, context, op);
}

}  // namespace lockstep
