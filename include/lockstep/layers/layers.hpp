// The built-in layers. Each is an empty type that lowers itself to operations.
#pragma once

#include "lockstep/layers/options.hpp"
#include "lockstep/ops/activation.hpp"
#include "lockstep/ops/dropout.hpp"
#include "lockstep/ops/local_response_norm.hpp"
#include "lockstep/ops/movement.hpp"
#include "lockstep/ops/pool.hpp"

namespace lockstep {

/// The layer of one operation with its default values, changed by any options. Layers of your own can derive from it.
template <ops::Operation Op, class... Options>
struct Apply {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(detail::with_options<Options...>(lowering, Op{}), x);
  }
};

namespace detail {
template <class Size, int Channels, class... Options>
struct Conv {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    ops::Convolution op{.options = {.size = Size::dims},
                        .sizes = {.output_channels = Channels == Dynamic ? lowering.classes() : Channels}};
    return lowering.apply(with_options<Options...>(lowering, op), x);
  }
};

template <int... Extents>
struct PoolSize {
  static constexpr void set(ops::Pool& op) { op.options.size = op.options.stride = {Extents...}; }
};

template <ops::Activation::Kind Kind>
struct Activate {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::Activation{Kind}, x);
  }
};

template <int... Factors>
struct Upsample {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::Upsample{.factors = {Factors...}}, x);
  }
};
}  // namespace detail

// The window's extents, then the output channels. `Dynamic` channels are the network's number of classes.
template <int Width, int Channels, class... Options>
struct Conv1d : detail::Conv<Shape<Width>, Channels, Options...> {};
template <int Height, int Width, int Channels, class... Options>
struct Conv2d : detail::Conv<Shape<Height, Width>, Channels, Options...> {};
template <int Depth, int Height, int Width, int Channels, class... Options>
struct Conv3d : detail::Conv<Shape<Depth, Height, Width>, Channels, Options...> {};

/// Takes one axis. For each step of a sequence, use `TimeDistributed<Dense<...>>`.
template <int Units, class... Options>
struct Dense {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    lowering.require(x.shape.rank() <= 1, problem::needs_one_axis_so_flatten_first);
    return detail::Conv<Shape<>, Units, Options...>::lower(lowering, x);
  }
};

// A pool's stride is its window, and it rounds up.
template <int Width, class... Options>
struct MaxPool1d : Apply<ops::MaxPool, detail::PoolSize<Width>, Options...> {};
template <int Height, int Width, class... Options>
struct MaxPool2d : Apply<ops::MaxPool, detail::PoolSize<Height, Width>, Options...> {};
template <int Depth, int Height, int Width, class... Options>
struct MaxPool3d : Apply<ops::MaxPool, detail::PoolSize<Depth, Height, Width>, Options...> {};
template <int Width, class... Options>
struct AvgPool1d : Apply<ops::AveragePool, detail::PoolSize<Width>, Options...> {};
template <int Height, int Width, class... Options>
struct AvgPool2d : Apply<ops::AveragePool, detail::PoolSize<Height, Width>, Options...> {};
template <int Depth, int Height, int Width, class... Options>
struct AvgPool3d : Apply<ops::AveragePool, detail::PoolSize<Depth, Height, Width>, Options...> {};

/// The average of each channel over all positions.
struct GlobalAvgPool : Apply<ops::GlobalAverage> {};

// Nearest-neighbour upsampling by whole factors.
template <int Height, int Width>
struct Upsample2d : detail::Upsample<Height, Width> {};
template <int Depth, int Height, int Width>
struct Upsample3d : detail::Upsample<Depth, Height, Width> {};

/// Takes `NoScale`, `Epsilon` and `Momentum`.
template <class... Options>
struct BatchNormWith : Apply<ops::BatchNorm, Options...> {};
struct BatchNorm : BatchNormWith<> {};

template <int Size, Real Alpha = 1e-4, Real Beta = 0.75, Real Bias = 1.0>
struct LocalResponseNorm {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::LocalResponseNorm{Size, Alpha.value, Beta.value, Bias.value}, x);
  }
};

struct ReLU : detail::Activate<ops::Activation::Kind::relu> {};
struct ELU : detail::Activate<ops::Activation::Kind::elu> {};

template <Real Rate>
struct Dropout {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::Dropout{Rate.value}, x);
  }
};

/// One axis, in PyTorch's order: channels slowest.
struct Flatten {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    if (x.exists() && x.shape.positions() == 1) return {x.id, {x.shape.channels()}, x.folded};
    return lowering.apply(ops::Flatten{}, x);
  }
};

/// Takes [time][features] and gives [time][Units], or [Units] with `LastState`. Its state starts at zero.
template <int Units, class... Options>
struct LSTM {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const auto recurrence = detail::with_options<Options...>(lowering, ops::LstmRecurrence{.units = Units});
    lowering.require(x.shape.rank() == 2, problem::wrong_number_of_axes);
    lowering.require(Units > 0, problem::sizes_must_be_positive);
    const bool standard = recurrence.initializer.kind == Initializer::Kind::standard;
    ops::Convolution projection{.sizes = {.output_channels = Index{ops::LstmRecurrence::gates} * Units},
                                .initializer = recurrence.initializer,
                                .fan_in = standard ? Units : 0,
                                .weight_name = recurrence.second_bias ? "weight_ih_l0" : "input.weight",
                                .bias_name = recurrence.second_bias ? "bias_ih_l0" : "input.bias"};
    return lowering.apply(recurrence, lowering.apply(projection, x));
  }
};

}  // namespace lockstep
