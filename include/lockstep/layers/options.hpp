// The options that layers take as trailing types, in any order.
#pragma once

#include <algorithm>
#include <string_view>

#include "lockstep/graph/lowering.hpp"
#include "lockstep/ops/built_in.hpp"

namespace lockstep {

/// A real number as a template argument, which not every compiler takes directly.
struct Real {
  constexpr Real(double number) : value(number) {}
  double value;
};

/// A string as a template argument.
template <std::size_t Size>
struct Name {
  constexpr Name(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  constexpr std::string_view view() const { return {text, Size - 1}; }
  char text[Size]{};
};

namespace detail {
/// Gives a name an address that outlives every call.
template <Name Text>
struct Stored {
  static constexpr auto name = Text;
};

/// Takes each axis but the channels to its new extent.
constexpr graph::Value resample(auto& lowering, ops::Resample::Kind kind, const Dims& extents, graph::Value x) {
  lowering.require(x.shape.rank() == extents.rank() + 1, problem::wrong_number_of_axes);
  for (int axis = 0; axis < extents.rank(); ++axis) x = lowering.apply(ops::Resample{kind, axis, extents[axis]}, x);
  return x;
}

template <class Op>
concept Windowed = requires(Op op) { op.options.stride; };
template <class Op>
concept Weighted = requires(Op op) { op.initializer; };

template <class Op>
concept Biased = requires(Op op) { op.has_bias; };

template <class Op>
concept Normalising = requires(Op op) { op.epsilon; };

template <ops::Padding Kind>
struct PaddingOption {
  static constexpr void set(Windowed auto& op) { op.options.padding = Kind; }
};

template <Initializer::Kind Kind, Real Value = 0.0>
struct InitializerOption {
  static constexpr void set(Weighted auto& op) { op.initializer = {Kind, Value.value}; }
};

template <class Option>
constexpr void set_option(auto& lowering, auto& op) {
  if constexpr (requires { Option::set(op); }) {
    Option::set(op);
  } else {
    lowering.require(false, problem::option_does_not_apply);
  }
}

template <class... Options, class Op>
constexpr Op with_options([[maybe_unused]] auto& lowering, Op op) {
  (set_option<Options>(lowering, op), ...);
  return op;
}
}  // namespace detail

// Convolutions and pools. `Stride`, `Dilation` and `Pad` take one value for all axes, or one for each.

template <int... Steps>
struct Stride {
  static constexpr void set(detail::Windowed auto& op) { op.options.stride = {Steps...}; }
};

template <int... Gaps>
struct Dilation {
  static constexpr void set(detail::Windowed auto& op) { op.options.dilation = {Gaps...}; }
};

/// Pads both sides, as PyTorch does.
template <int... Widths>
struct Pad {
  static constexpr void set(detail::Windowed auto& op) {
    op.options.padding = ops::Padding::given;
    op.options.pad = {Widths...};
  }
};

/// TensorFlow's rule: ceil(input / stride) outputs, with an odd element of padding after.
struct Same : detail::PaddingOption<ops::Padding::same> {};
struct Valid : detail::PaddingOption<ops::Padding::valid> {};

/// Adds positions at the end of a transposed convolution's output, as PyTorch's `output_padding` does.
template <int... Widths>
struct OutputPad {
  static constexpr void set(ops::OverlapAdd& op) { op.extra = {Widths...}; }
};

template <int Count>
struct Groups {
  static constexpr void set(ops::Convolution& op) { op.sizes.groups = Count; }
};

// Layers with weights. With one of the initialisers, biases start at zero.

struct NoBias {
  static constexpr void set(detail::Biased auto& op) { op.has_bias = false; }
};
/// The first value of every bias of a convolution or dense layer.
template <Real Value>
struct BiasValue {
  static constexpr void set(ops::Convolution& op) { op.bias_initializer = Initializer::constant(Value.value); }
};

struct He : detail::InitializerOption<Initializer::Kind::he> {};
struct Xavier : detail::InitializerOption<Initializer::Kind::xavier> {};
template <Real Deviation>
struct TruncatedNormal : detail::InitializerOption<Initializer::Kind::truncated_normal, Deviation> {};

// Norms.

struct NoScale {
  static constexpr void set(ops::BatchNorm& op) { op.learns_scale = false; }
};

template <Real Value>
struct Epsilon {
  static constexpr void set(detail::Normalising auto& op) { op.epsilon = Value.value; }
};

/// The weight of each new batch in the running statistics.
template <Real Value>
struct Momentum {
  static constexpr void set(ops::BatchNorm& op) { op.momentum = Value.value; }
};

// LSTM.

struct Softsign {
  static constexpr void set(ops::LstmRecurrence& op) { op.softsign = true; }
};
struct Peepholes {
  static constexpr void set(ops::LstmRecurrence& op) { op.peepholes = true; }
};
struct OneBias {
  static constexpr void set(ops::LstmRecurrence& op) { op.second_bias = false; }
};
/// Cuts the gradient's way back after every `Steps` steps. The state still flows forward.
template <int Steps>
struct Truncate {
  static constexpr void set(ops::LstmRecurrence& op) { op.truncation = Steps; }
};
struct LastState {
  static constexpr void set(ops::LstmRecurrence& op) { op.last_state = true; }
};

}  // namespace lockstep
