// Copies between strided tensors, and the kernels that do nothing else: views and concatenation.
#pragma once

#include "lockstep/ops/register_tile.hpp"
#include "lockstep/ops/strided_loop.hpp"
#include "lockstep/ops/view.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/runtime/kernels/arrays.hpp"

namespace lockstep {

namespace bodies {
template <class Lanes, class Stored, class Real>
struct CopyTile {
  using Value = typename Lanes::Value;

  ops::StridedLoop loop;
  const Stored* from;
  Stored* to;
  Real factor;
  bool adds;

  constexpr void operator()(Index number) const {
    const ops::StridedLoop::Tile tile = loop.locate(number);
    const auto target = loop.window(tile, 0, to);
    const auto source = loop.window(tile, 1, from);
    const auto put = [&](int row, int column, int count, const Value& x) {
      const Value scaled = x * Value(factor);
      target.template store<Lanes>(row, column, count,
                                   adds ? scaled + target.template load<Lanes>(row, column, count) : scaled);
    };
    if constexpr (requires(Value* square) { Lanes::transpose(square); }) {
      if (source.row_stride == 1 && source.column_stride > 1) {
        for (int top = 0; top < tile.rows; top += Lanes::width) {
          const int rows = std::min(int{Lanes::width}, tile.rows - top);
          Array<Value, Lanes::width> square;
          ops::unrolled<Lanes::width>([&](int k) {
            square[k] = Lanes::load(source.data + top + std::min(k, tile.columns - 1) * source.column_stride, rows);
          });
          Lanes::transpose(square.data());
          ops::unrolled<Lanes::width>([&](int row) {
            if (row < rows) put(top + row, 0, tile.columns, square[row]);
          });
        }
        return;
      }
    }
    if constexpr (requires { requires Lanes::shares_places; }) {  // a CPU's loop is quicker without the tests
      if (!adds && target.is_dense() && source.is_dense_or_repeated()) {
        return source.specialise([&, scale = Value(factor)](const auto own) {
          ops::StridedLoop::for_each_register<Lanes>(tile, [&](int /*n*/, int row, int column, int count) {
            target.dense().template store<Lanes>(row, column, count,
                                                 own.template load<Lanes>(row, column, count) * scale);
          });
        });
      }
    }
    ops::StridedLoop::for_each_register<Lanes>(tile, [&](int /*n*/, int row, int column, int count) {
      put(row, column, count, source.template load<Lanes>(row, column, count));
    });
  }
};
}  // namespace bodies

template <class B>
ops::StridedLoop strided_loop(std::span<const TensorLayout> layouts) {
  return {layouts, B::Lanes::width, B::tile_registers};
}

/// `to = from * factor`, or `to += from * factor`. The layouts have the same extents.
template <class B>
class StridedCopy {
  using Stored = typename B::Activation;
  using Real = typename B::Real;

 public:
  StridedCopy(const TensorLayout& from, const TensorLayout& to, double factor = 1)
      : loop_(strided_loop<B>(std::array{to, from})), factor_(static_cast<Real>(factor)) {}

  void operator()(B& backend, const Stored* from, Stored* to, bool adds = false) const {
    using Body = bodies::CopyTile<typename B::Lanes, Stored, Real>;
    backend.for_each(loop_.tiles(), Body{loop_, from, to, factor_, adds}, loop_.cost(B::Lanes::width));
  }

 private:
  ops::StridedLoop loop_;
  Real factor_;
};

template <class B>
class ViewKernel final : public Kernel<B> {
 public:
  ViewKernel(B& backend, const KernelContext& context, const ops::View& op)
      : ViewKernel(backend, op.of(context.group.layouts[0]), op.of(context.group.inputs[0].dense(context.batch)),
                   context.group.inputs[0].elements(context.batch)) {}

  graph::Needs needs() const override { return {.adds_to_input_gradient = true}; }
  void forward(const Addresses<B>& at) override { gather_(backend_, at.inputs[0], at.output); }
  void backward(const Addresses<B>& at) override {
    if (!at.adds_to_input_gradient) clear(backend_, at.input_gradients[0], to_clear_);
    scatter_(backend_, at.output_gradient, at.input_gradients[0], at.adds_to_input_gradient);
  }

 private:
  ViewKernel(B& backend, const TensorLayout& in_input, const TensorLayout& in_gradient, Index input_size)
      : backend_(backend),
        gather_(in_input, TensorLayout::dense(in_input.extents)),
        scatter_(TensorLayout::dense(in_input.extents), in_gradient),
        to_clear_(in_input.extents.size() < input_size ? input_size : 0) {}

  B& backend_;
  StridedCopy<B> gather_, scatter_;
  Index to_clear_;  // the gradient of a slice leaves the other elements at zero
};

/// The inputs all have the output's rows.
template <class B>
class ConcatenateKernel final : public Kernel<B> {
 public:
  ConcatenateKernel(B& backend, const KernelContext& context, const ops::Concatenate& op) : backend_(backend) {
    const TensorLayout whole = context.group.output().dense(context.batch);
    to_clear_ = op.before + op.after > 0 ? whole.extents.size() : 0;
    Index start = op.before;
    for (const TensorLayout& input : context.group.layouts) {
      const TensorLayout part = whole.sliced(op.axis + 1, start, input.extents[op.axis + 1]);
      places_.emplace_back(input, part);
      gradients_.emplace_back(part, TensorLayout::dense(input.extents));
      start += input.extents[op.axis + 1];
    }
  }

  graph::Needs needs() const override { return {.adds_to_input_gradient = true}; }
  void forward(const Addresses<B>& at) override {
    clear(backend_, at.output, to_clear_);
    for (std::size_t k = 0; k < places_.size(); ++k) places_[k](backend_, at.inputs[k], at.output);
  }
  void backward(const Addresses<B>& at) override {
    for (std::size_t k = 0; k < places_.size(); ++k) {
      if (at.input_gradients[k])
        gradients_[k](backend_, at.output_gradient, at.input_gradients[k], k == 0 && at.adds_to_input_gradient);
    }
  }

 private:
  B& backend_;
  std::vector<StridedCopy<B>> places_, gradients_;
  Index to_clear_;
};

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::View& op) {
  return std::make_unique<ViewKernel<B>>(backend, context, op);
}

template <class B>
KernelPointer<B> own_kernel(B& backend, const KernelContext& context, const ops::Concatenate& op) {
  return std::make_unique<ConcatenateKernel<B>>(backend, context, op);
}

}  // namespace lockstep
