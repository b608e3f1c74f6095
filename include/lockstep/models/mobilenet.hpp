// MobileNetV3-Small (Howard and others, 2019), with timm's keys.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace mobilenet {
template <int Size, int Channels, int Step = 1, class... Options>
using Conv = Conv2d<Size, Size, Channels, Stride<Step>, Pad<Size / 2>, NoBias, He, Options...>;

/// Scales each channel by a gate that is computed from all channels' means, through `Squeezed` hidden units.
template <int Channels, int Squeezed>
struct SqueezeExcite {
  static constexpr auto forward(auto x) {
    const auto means = reshape<1, 1, Channels>(layer<GlobalAvgPool>(x));
    const auto hidden = layer<ReLU>(layer<"conv_reduce", Conv2d<1, 1, Squeezed>>(means));
    return x * layer<HardSigmoid>(layer<"conv_expand", Conv2d<1, 1, Channels>>(hidden));
  }
};

/// The first block, which does not expand its input.
struct Separable {
  static constexpr auto forward(auto x) {
    x = layer<ReLU>(layer<"bn1", BatchNorm>(layer<"conv_dw", Conv<3, 16, 2, Groups<16>>>(x)));
    return layer<"bn2", BatchNorm>(layer<"conv_pw", Conv<1, 16>>(layer<"se", SqueezeExcite<16, 8>>(x)));
  }
};

/// The inverted residual: expands to `Inner` channels, filters each by itself, and projects to `Width`.
template <int Size, int Inner, int Width, int Squeezed, class Activation, int Step = 1>
struct Block {
  static constexpr auto forward(auto x) {
    auto y = layer<Activation>(layer<"bn1", BatchNorm>(layer<"conv_pw", Conv<1, Inner>>(x)));
    y = layer<Activation>(layer<"bn2", BatchNorm>(layer<"conv_dw", Conv<Size, Inner, Step, Groups<Inner>>>(y)));
    if constexpr (Squeezed > 0) y = layer<"se", SqueezeExcite<Inner, Squeezed>>(y);
    y = layer<"bn3", BatchNorm>(layer<"conv_pwl", Conv<1, Width>>(y));
    return Step == 1 && x.extent(-1).value() == Width ? y + x : y;
  }
};

using SmallStages = Sequential<
    Sequential<Separable>,  //
    Sequential<Block<3, 72, 24, 0, ReLU, 2>, Block<3, 88, 24, 0, ReLU>>,
    Sequential<Block<5, 96, 40, 24, HardSwish, 2>, Unnumbered<Repeat<2, Block<5, 240, 40, 64, HardSwish>>>>,
    Sequential<Block<5, 120, 48, 32, HardSwish>, Block<5, 144, 48, 40, HardSwish>>,
    Sequential<Block<5, 288, 96, 72, HardSwish, 2>, Unnumbered<Repeat<2, Block<5, 576, 96, 144, HardSwish>>>>,
    Sequential<Named<"0.conv", Conv<1, 576>>, Named<"0.bn1", BatchNorm>, HardSwish>>;
}  // namespace mobilenet

/// An image to 1,024 features.
struct MobileNetV3SmallBackbone {
  static constexpr bool takes_no_position = true;
  static constexpr Dims sample{224, 224, 3};
  static constexpr Normalisation normalisation = imagenet_normalisation;
  static constexpr double crop_fraction = 0.875;
  static constexpr std::string_view head = "classifier";

  static constexpr auto forward(auto x) {
    x = layer<HardSwish>(layer<"bn1", BatchNorm>(layer<"conv_stem", mobilenet::Conv<3, 16, 2>>(x)));
    x = reshape<1, 1, -1>(layer<GlobalAvgPool>(layer<"blocks", mobilenet::SmallStages>(x)));
    return reshape<-1>(layer<HardSwish>(layer<"conv_head", Conv2d<1, 1, 1024>>(x)));
  }
};

template <int Classes = 1000, int Height = 224, int Width = 224>
using MobileNetV3Small =
    Network<Input<Height, Width, 3>, MobileNetV3SmallBackbone, Named<"classifier", Dense<Classes>>>;

}  // namespace lockstep::models
