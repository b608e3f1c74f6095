// Runs a chain of element-wise operations in one pass over memory. The backward pass computes the chain again, so
// nothing between its links is ever stored.
#pragma once

#include "lockstep/ops/elementwise.hpp"
#include "lockstep/runtime/kernels/axis_reduction.hpp"
#include "lockstep/runtime/kernels/copy.hpp"

namespace lockstep {

namespace bodies {
/// Input 0 goes through each link in turn. In `loop`, tensor 0 is the output and tensor k + 1 is input k.
template <class Lanes, class Stored, class Real, int Registers>
struct Chain {
  using Value = typename Lanes::Value;
  using Values = Array<Value, Registers>;
  using Tile = ops::StridedLoop::Tile;
  static constexpr int longest = graph::NodeGroup::longest_chain;

  struct Link {
    ops::Formula formula{};
    int operand = 0;  ///< the input that is its other operand; 0 for none
  };

  ops::StridedLoop loop{};
  Array<Link, longest> links{};
  int length = 0;
  Array<const Stored*, longest + 1> inputs{};  ///< null if it need not be read

  constexpr void load(const Tile& tile, int tensor, const Stored* data, Values& values) const {
    const auto window = loop.window(tile, tensor, data);
    window.specialise([&](const auto own) {
      loop.for_each_register<Lanes>(tile, [&](int n, int row, int column, int count) {
        values[n] = own.template load<Lanes>(row, column, count);
      });
    });
  }

  constexpr void store(const Tile& tile, Stored* data, const Values& values) const {
    auto window = loop.window(tile, 0, data);
    window.column_stride = 1;  // the output is dense
    loop.for_each_register<Lanes>(tile, [&](int n, int row, int column, int count) {
      window.template store<Lanes>(row, column, count, values[n]);
    });
  }

  static constexpr int registers(const Tile& tile) {
    return tile.rows * static_cast<int>(ceil_div(tile.columns, Lanes::width));
  }

  /// Input `k`, or else `number` in every lane.
  constexpr void load_input(const Tile& tile, int k, double number, Values& values) const {
    if (k >= 0 && inputs[k]) return load(tile, k + 1, inputs[k], values);
    for (int n = 0; n < registers(tile); ++n) values[n] = Value(static_cast<Real>(number));
  }

  /// Calls `visit(formula, register)`.
  static constexpr void for_each_register(const Tile& tile, const Link& link, auto visit) {
    if constexpr (Registers == 1) {
      visit(link.formula, 0);
    } else {
      link.formula.specialise([&, count = registers(tile)](const ops::Formula formula) {
        for (int n = 0; n < count; ++n) visit(formula, n);
      });
    }
  }

  /// `from` may be `to`.
  constexpr void apply(const Tile& tile, const Link& link, const Values& from, Values& to) const {
    Values other;
    if (link.formula.function == ops::Formula::Function::activation)
      return for_each_register(
          tile, link, [&](const ops::Formula& formula, int n) { to[n] = formula.activation.forward(from[n]); });
    load_input(tile, link.operand > 0 ? link.operand : -1, link.formula.number, other);
    for_each_register(tile, link,
                      [&](const ops::Formula& formula, int n) { to[n] = formula.forward(from[n], other[n]); });
  }
};

template <class C, class Stored>
struct ChainForward : C {
  Stored* output;

  constexpr void operator()(Index number) const {
    const auto tile = this->loop.locate(number);
    typename C::Values values;
    this->load(tile, 1, this->inputs[0], values);
    for (int k = 0; k < this->length; ++k) this->apply(tile, this->links[k], values, values);
    this->store(tile, output, values);
  }
};

template <class C, class Stored>
struct ChainBackward : C {
  const Stored* output_gradient;
  Array<Stored*, C::longest + 1> gradients;  ///< with the output's extents; null if not wanted

  constexpr void operator()(Index number) const {
    const auto tile = this->loop.locate(number);
    Array<typename C::Values, C::longest> before;  // what enters each link
    this->load_input(tile, 0, 0, before[0]);
    for (int k = 1; k < this->length; ++k) this->apply(tile, this->links[k - 1], before[k - 1], before[k]);
    typename C::Values gradient, other;
    this->load(tile, 0, output_gradient, gradient);
    for (int k = this->length - 1; k >= 0; --k) {
      const int operand = this->links[k].operand;
      this->load_input(tile, operand > 0 ? operand : -1, this->links[k].formula.number, other);
      C::for_each_register(tile, this->links[k], [&](const ops::Formula& formula, int n) {
        other[n] = formula.backward(before[k][n], other[n], gradient[n]);
      });
      if (operand > 0 && gradients[operand]) this->store(tile, gradients[operand], other);
    }
    if (gradients[0]) this->store(tile, gradients[0], gradient);
  }
};
}  // namespace bodies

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
