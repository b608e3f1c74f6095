// Runs any operation's own bodies on any back end.
#pragma once

#include "lockstep/ops/matmul.hpp"
#include "lockstep/runtime/kernel.hpp"

namespace lockstep {

namespace bodies {
template <class Op, class Context, class Lanes, class Stored>
struct Output {
  Op op;
  Context c;
  Stored* to;
  constexpr void operator()(Index i) const { Lanes::store(to + i * Lanes::width, op.output(c, i)); }
};

template <class Op, class Context, class Lanes, class Stored>
struct InputGradient {
  Op op;
  Context c;
  int input;
  Stored* to;
  constexpr void operator()(Index i) const { Lanes::store(to + i * Lanes::width, op.input_gradient(c, input, i)); }
};

template <class Op, class Context>
struct VariableGradient {
  Op op;
  Context c;
  int variable;
  typename Context::Real* to;
  constexpr void operator()(Index i) const {
    to[i] = static_cast<typename Context::Real>(op.variable_gradient(c, variable, i));
  }
};

template <class Op, class Context, class Stage>
struct StageStep {
  Op op;
  Context c;
  Stage stage;
  constexpr void operator()(Index group, int step, int lane) const { op.step(c, stage, group, step, lane); }
};

}  // namespace bodies

/// The shape that an operation's bodies are told of.
template <class Op>
Dims seen_by(const Dims& shape) {
  return requires { requires Op::elementwise; } ? Dims{shape.size()} : shape;
}

/// With wide `Lanes` the operation sees each register of channels as one channel.
template <class B, class Op, class Lanes, ops::Capacity Room>
class OperationKernel final : public Kernel<B> {
  using Stored = typename B::Activation;
  using Real = typename B::Real;
  using Context = ops::Operands<Lanes, Stored, Real, typename B::HostLanes, Room>;

 public:
  OperationKernel(B& backend, const KernelContext& context)
      : backend_(backend), graph_(context.graph), node_(context.group.first()), op_(*node_.as<Op>()) {
    const auto narrowed = [](const Dims& shape) {
      const Dims seen = seen_by<Op>(shape);
      return Lanes::width == 1 ? seen : seen.with_channels(seen.channels() / Lanes::width);
    };
    if (std::ssize(node_.inputs) > Room.inputs || std::ssize(node_.variables) > Room.variables) {
      throw Error("layer {}: its kernel was built for fewer inputs or variables", node_.name);
    }
    c_.rows = context.rows();
    c_.sample_size = node_.output.batched ? node_.output.size() / Lanes::width : 0;
    c_.training = context.training && !node_.frozen;
    c_.node = node_.number;
    c_.origin = node_.origin;
    c_.padding = node_.padding;
    c_.state = ops::CarriedState{node_.carried_offset, node_.carried, node_.output.folded.size(), graph_.carried};
    c_.output_shape = narrowed(node_.output.shape);
    for (const graph::Value& input : node_.inputs) c_.input_shapes[c_.input_count++] = narrowed(input.shape);
  }

  graph::Needs needs() const override {
    constexpr bool linear = requires { requires Op::linear; };
    graph::Needs needs{.keeps_inputs = !linear, .keeps_output = !linear};
    if constexpr (requires { op_.saved_size(c_); }) needs.saved_bytes = bytes_of<Real>(op_.saved_size(c_));
    if constexpr (requires { requires Op::cheap; }) needs.keeps_output = false, needs.runs_again = B::repeats_outputs;
    if constexpr (multiplies) {
      needs.forward_scratch_bytes = needs.backward_scratch_bytes = backend_.multiply_bytes();
    }
    return needs;
  }

  void forward(const Addresses<B>& at) override {
    bind(at);
    if constexpr (stages_forward) op_.forward(c_, Stages{*this, at.scratch});
    if constexpr (!stages_forward || requires { op_.output(c_, Index{}); }) {
      backend_.for_each(c_.rows * c_.output_shape.size(),
                        bodies::Output<Op, Context, Lanes, Stored>{op_, c_, at.output});
    }
  }

  void backward(const Addresses<B>& at) override {
    bind(at);
    if constexpr (stages_backward) op_.backward(c_, Stages{*this, at.scratch});
    if constexpr (!(stages_backward || is_constant) || requires { op_.input_gradient(c_, 0, Index{}); }) {
      for (int k = 0; k < c_.input_count; ++k) {
        if (!at.input_gradients[k]) continue;
        backend_.for_each(c_.rows * c_.input_shapes[k].size(),
                          bodies::InputGradient<Op, Context, Lanes, Stored>{op_, c_, k, at.input_gradients[k]});
      }
    }
    for (int v = 0; v < std::ssize(node_.variables); ++v) {
      Real* gradient = c_.results.variable_gradients[v];
      if (!gradient) continue;
      if constexpr (requires { op_.variable_gradient(c_, v, Index{}); }) {
        backend_.for_each(variable(v).size(), bodies::VariableGradient<Op, Context>{op_, c_, v, gradient});
      } else if constexpr (!stages_backward) {
        throw Error("layer {}: {} has variables but no variable_gradient", node_.name, Op::name);
      }
    }
  }

 private:
  static constexpr bool multiplies = requires { requires Op::multiplies; };

  /// What an operation's `forward` and `backward` know as `run`.
  struct Stages {
    OperationKernel& kernel;
    std::byte* scratch;

    template <class T>
    void multiply(const ops::MatrixProduct& product, const T* left, const T* right, T* result) const {
      static_assert(multiplies, "lockstep: this operation must say that it multiplies");
      kernel.backend_.multiply(product, left, right, result, scratch);
    }
    template <class Stage>
    void operator()(Stage stage, const ops::Sweep& sweep) const {
      kernel.backend_.sweep(sweep, bodies::StageStep<Op, Context, Stage>{kernel.op_, kernel.c_, stage});
    }
  };
  static constexpr bool is_constant = requires { requires Op::constant; };
  static constexpr bool stages_forward = requires(Op op, Context c, Stages run) { op.forward(c, run); };
  static constexpr bool stages_backward = requires(Op op, Context c, Stages run) { op.backward(c, run); };

  const graph::Variable& variable(int v) const { return graph_.variable(node_.variables.data()[v]); }

  void bind(const Addresses<B>& at) {
    for (int k = 0; k < c_.input_count; ++k)
      c_.inputs[k] = {at.inputs[k]}, c_.results.input_gradients[k] = at.input_gradients[k];
    for (int v = 0; v < std::ssize(node_.variables); ++v) {
      c_.variables[v] = at.value(variable(v));
      c_.results.variable_gradients[v] = at.gradient(variable(v));
    }
    c_.results.output = at.output;
    c_.output = {at.output};
    c_.output_gradient = {at.output_gradient};
    c_.saved = as<Real>(at.saved);
    c_.step = at.state;
  }

  B& backend_;
  const graph::Graph& graph_;
  const graph::Node& node_;
  Op op_;
  Context c_{};
};

/// Runs the operation's bodies on the widest lanes that it and its shapes allow.
template <class Op, ops::Capacity Room = ops::Capacity{}, class B>
KernelPointer<B> make_body_kernel(B& backend, const KernelContext& context) {
  if constexpr (requires { requires Op::channelwise; } ||
                (B::HostLanes::width > 1 && requires { requires Op::vectorised_on_cpu; })) {
    const auto fills = [](const graph::Value& value) {
      return seen_by<Op>(value.shape).channels() % B::Lanes::width == 0;
    };
    if (fills(context.group.first().output) && std::ranges::all_of(context.group.first().inputs, fills)) {
      return std::make_unique<OperationKernel<B, Op, typename B::Lanes, Room>>(backend, context);
    }
  }
  return std::make_unique<OperationKernel<B, Op, ops::OneLane<typename B::Real>, Room>>(backend, context);
}

}  // namespace lockstep
