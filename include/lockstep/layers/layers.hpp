// Convolutions, dense layers, pools and resizing. A layer is an empty type that lowers itself to operations.
#pragma once

#include "lockstep/layers/activations.hpp"

namespace lockstep {

namespace detail {
[[gnu::noinline]] constexpr ops::Convolution convolution(const Dims& size, Index channels) {
  return {.options = {.size = size}, .sizes = {.output_channels = channels}};
}

template <class Size, int Channels, class... Options>
struct Conv {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const Index channels = Channels == Dynamic ? lowering.classes() : Channels;
    return lowering.apply(with_options<Options...>(lowering, convolution(Size::dims, channels)), x);
  }
};

template <class Size, int Channels, class... Options>
struct ConvTranspose {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const Index channels = Channels == Dynamic ? lowering.classes() : Channels;
    const auto add =
        with_options<Options...>(lowering, ops::OverlapAdd{.options = {.size = Size::dims}, .channels = channels});
    Dims spread = Size::dims;
    spread.push_back(channels);
    ops::Convolution dense{.sizes = {.output_channels = spread.size()},
                           .has_bias = false,
                           .initializer = add.initializer,
                           .fan_in = spread.size(),
                           .spread = spread};
    return lowering.apply(add, lowering.apply(dense, x));
  }
};

template <int... Extents>
struct PoolSize {
  static constexpr void set(ops::Pool& op) { op.options.size = op.options.stride = {Extents...}; }
};

template <int... Factors>
struct Upsample {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::Upsample{.factors = {Factors...}}, x);
  }
};

template <int... Factors>
struct LinearUpsample {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    Dims extents{Factors...};
    for (int axis = 0; axis < extents.rank(); ++axis) extents[axis] = extent_product(extents[axis], x.shape[axis]);
    return resample(lowering, ops::Resample::Kind::interpolate, extents, x);
  }
};

template <int... Extents>
struct AdaptiveAvgPool {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return resample(lowering, ops::Resample::Kind::average, {Extents...}, x);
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

// Transposed convolutions. With `Same` the output is the input times the stride.
template <int Height, int Width, int Channels, class... Options>
struct ConvTranspose2d : detail::ConvTranspose<Shape<Height, Width>, Channels, Options...> {};
template <int Depth, int Height, int Width, int Channels, class... Options>
struct ConvTranspose3d : detail::ConvTranspose<Shape<Depth, Height, Width>, Channels, Options...> {};

/// Acts on the last axis, whatever the rank.
template <int Units, class... Options>
struct Dense : detail::Conv<Shape<>, Units, Options...> {};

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

// Averages to these extents, whatever the input's, as PyTorch's adaptive pools do.
template <int Width>
struct AdaptiveAvgPool1d : detail::AdaptiveAvgPool<Width> {};
template <int Height, int Width>
struct AdaptiveAvgPool2d : detail::AdaptiveAvgPool<Height, Width> {};
template <int Depth, int Height, int Width>
struct AdaptiveAvgPool3d : detail::AdaptiveAvgPool<Depth, Height, Width> {};

/// The average of each channel over all positions.
struct GlobalAvgPool : Apply<ops::GlobalAverage> {};

// Nearest-neighbour upsampling by whole factors.
template <int Height, int Width>
struct Upsample2d : detail::Upsample<Height, Width> {};
template <int Depth, int Height, int Width>
struct Upsample3d : detail::Upsample<Depth, Height, Width> {};

// Linear upsampling by whole factors, as PyTorch's without `align_corners`.
template <int Width>
struct LinearUpsample1d : detail::LinearUpsample<Width> {};
template <int Height, int Width>
struct LinearUpsample2d : detail::LinearUpsample<Height, Width> {};
template <int Depth, int Height, int Width>
struct LinearUpsample3d : detail::LinearUpsample<Depth, Height, Width> {};

/// One axis, in PyTorch's order: channels slowest.
struct Flatten {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    if (!x.exists() || x.count > 1 || x.shape.positions() != 1)
      return lowering.apply(ops::View{ops::View::Kind::flatten}, x);
    return x.reshaped({x.shape.channels()}, x.folded);
  }
};

}  // namespace lockstep
