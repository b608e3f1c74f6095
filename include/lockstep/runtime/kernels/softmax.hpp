// The kernel of the softmax and its logarithm, on a back end's `for_each_row`.
#pragma once

#include "lockstep/ops/reduce.hpp"
#include "lockstep/ops/row_passes.hpp"
#include "lockstep/runtime/kernel.hpp"

namespace lockstep {

namespace bodies {
template <class LaneType, class Stored>
struct SoftmaxRows {
  using Lanes = LaneType;
  using Value = typename Lanes::Value;

  int size;
  bool logarithm;
  const Stored* from;  ///< the input, or the output's gradient
  Stored* output;

  constexpr int length(Index /*row*/) const { return size; }
  constexpr Value load(const Stored* array, Index row, int first, int count) const {
    return Lanes::load(array + row * size + first, count);
  }
};

/// Finds the largest x, and then the sum of exp(x - largest). The output holds those terms meanwhile.
template <class Rows, class Value = typename Rows::Value>
struct SoftmaxForward : Rows {
  static constexpr int passes = 2;
  static constexpr bool takes_largest(int pass) { return pass == 0; }

  constexpr Value term(int pass, Index row, int first, int count, const auto& found) const {
    using ops::exp;
    const Value x = this->load(this->from, row, first, count);
    if (pass == 0) return x;
    const Value power = exp(x - Value(found[0]));
    if (!this->logarithm) Rows::Lanes::store(this->output + row * this->size + first, power, count);
    return power;
  }

  constexpr void write(Index row, int first, int count, const auto& found) const {
    const Value y = this->logarithm
                        ? this->load(this->from, row, first, count) - Value(found[0]) - Value(ops::log(found[1]))
                        : this->load(this->output, row, first, count) * Value(1 / found[1]);
    Rows::Lanes::store(this->output + row * this->size + first, y, count);
  }
};

/// With y the output and g its gradient, the input's is y (g - sum(g y)), or for the logarithm g - exp(y) sum(g).
template <class Rows, class Stored, class Value = typename Rows::Value>
struct SoftmaxBackward : Rows {
  static constexpr int passes = 1;
  static constexpr bool takes_largest(int /*pass*/) { return false; }

  Stored* gradient;

  constexpr Value term(int /*pass*/, Index row, int first, int count, const auto& /*found*/) const {
    const Value g = this->load(this->from, row, first, count);
    return this->logarithm ? g : g * this->load(this->output, row, first, count);
  }

  constexpr void write(Index row, int first, int count, const auto& found) const {
    using ops::exp;
    const Value g = this->load(this->from, row, first, count), y = this->load(this->output, row, first, count),
                total(found[0]);
    Rows::Lanes::store(gradient + row * this->size + first, this->logarithm ? g - exp(y) * total : y * (g - total),
                       count);
  }
};
}  // namespace bodies

template <class B>
class SoftmaxKernel final : public Kernel<B> {
  using Stored = typename B::Activation;
  using Rows = bodies::SoftmaxRows<typename B::Lanes, Stored>;

 public:
  SoftmaxKernel(B& backend, const KernelContext& context, const ops::Softmax& op)
      : backend_(backend),
        rows_(context.rows() * context.group.output().shape.positions()),
        size_(static_cast<int>(context.group.output().shape.channels())),
        logarithm_(op.logarithm) {}

  graph::Needs needs() const override { return {.keeps_output = true}; }
  void forward(const Addresses<B>& at) override {
    backend_.for_each_row(rows_, size_, bodies::SoftmaxForward<Rows>{{size_, logarithm_, at.inputs[0], at.output}});
  }
  void backward(const Addresses<B>& at) override {
    backend_.for_each_row(rows_, size_,
                          bodies::SoftmaxBackward<Rows, Stored>{{size_, logarithm_, at.output_gradient, at.output},
                                                                at.input_gradients[0]});
  }

 private:
  B& backend_;
  Index rows_;
  int size_;
  bool logarithm_;
};

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::Softmax& op) {
  return std::make_unique<SoftmaxKernel<B>>(backend, context, op);
}

}  // namespace lockstep
