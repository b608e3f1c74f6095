// ConvNeXt-T (Liu and others, 2022), with timm's keys.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace convnext {
using Norm = LayerNormWith<Epsilon<1e-6>>;
using Start = TruncatedNormal<0.02>;

/// A convolution whose windows tile its input.
template <int Size, int Width>
using Patches = Conv2d<Size, Size, Width, Stride<Size>, Valid, Start>;

/// Its learned scale `gamma` starts near zero, so a new block passes its input on.
template <int Width>
struct Block {
  static constexpr auto forward(auto x) {
    auto y = layer<"norm", Norm>(layer<"conv_dw", Conv2d<7, 7, Width, Groups<Width>, Start>>(x));
    y = layer<"mlp", FeedForward<4 * Width, Width>>(y);
    return x + y * parameter<"gamma", Width>(x, {.initializer = Initializer::constant(1e-6), .decays = false});
  }
};

template <int Width, int Blocks, bool Halves = true>
struct Stage {
  static constexpr auto forward(auto x) {
    if constexpr (Halves) x = layer<"downsample", Sequential<Norm, Patches<2, Width>>>(x);
    return layer<"blocks", Repeat<Blocks, Block<Width>>>(x);
  }
};

using TinyStages = Sequential<Stage<96, 3, false>, Stage<192, 3>, Stage<384, 9>, Stage<768, 3>>;
}  // namespace convnext

/// An image of 32x32 or more to 768 features.
struct ConvNeXtTinyBackbone
    : Splice<Named<"stem", Sequential<convnext::Patches<4, 96>, convnext::Norm>>, Named<"stages", convnext::TinyStages>,
             GlobalAvgPool, Named<"head.norm", convnext::Norm>> {
  static constexpr Dims sample{224, 224, 3};
  static constexpr Normalisation normalisation = imagenet_normalisation;
  static constexpr double crop_fraction = 0.875;
  static constexpr std::string_view head = "head.fc";
};

template <int Classes = 1000, int Height = 224, int Width = 224>
using ConvNeXtTiny =
    Network<Input<Height, Width, 3>, ConvNeXtTinyBackbone, Named<"head.fc", Dense<Classes, convnext::Start>>>;

}  // namespace lockstep::models
