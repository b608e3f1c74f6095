// R3D-18 and R(2+1)D-18 (Tran and others, 2018), with torchvision's keys.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace video_resnet {
template <int Depth, int Size, int Channels, int TimeStep = 1, int Step = TimeStep>
using Conv =
    Conv3d<Depth, Size, Size, Channels, Stride<TimeStep, Step, Step>, Pad<Depth / 2, Size / 2, Size / 2>, NoBias, He>;

/// R3D's convolution over space and time together.
template <int Middle, int Width, int Step>
struct Joint : Conv<3, 3, Width, Step> {};

/// R(2+1)D's: over space to `Middle` channels, then over time.
template <int Middle, int Width, int Step>
struct Factored : Sequential<Conv<1, 3, Middle, 1, Step>, BatchNorm, ReLU, Conv<3, 1, Width, Step, 1>> {};

/// The width at which a factored convolution has as many weights as a joint one.
constexpr int middle(int input, int output) { return 27 * input * output / (9 * input + 3 * output); }

/// A stride of 2 doubles the channels. Both convolutions take their middle width from the block's input.
template <template <int, int, int> class Filter, int Width, int Step = 1, int Middle = middle(Width / Step, Width)>
struct Block : ResidualBlock<Sequential<Named<"conv1", Sequential<Filter<Middle, Width, Step>, BatchNorm, ReLU>>,
                                        Named<"conv2", Sequential<Filter<Middle, Width, 1>, BatchNorm>>>,
                             Step != 1, Sequential<Conv<1, 1, Width, Step>, BatchNorm>> {};

template <template <int, int, int> class Filter, int Width, int Step>
using Stage = Sequential<Block<Filter, Width, Step>, Block<Filter, Width>>;

template <template <int, int, int> class Filter, class... Stem>
struct Backbone : Splice<Named<"stem", Sequential<Stem..., BatchNorm, ReLU>>, Named<"layer1", Stage<Filter, 64, 1>>,
                         Named<"layer2", Stage<Filter, 128, 2>>, Named<"layer3", Stage<Filter, 256, 2>>,
                         Named<"layer4", Stage<Filter, 512, 2>>, GlobalAvgPool> {
  static constexpr Dims sample{16, 112, 112, 3};
  static constexpr Normalisation normalisation{{0.43216F, 0.394666F, 0.37645F}, {0.22803F, 0.22145F, 0.216989F}};
};
}  // namespace video_resnet

/// A clip to 512 features.
struct R3d18Backbone : video_resnet::Backbone<video_resnet::Joint, video_resnet::Conv<3, 7, 64, 1, 2>> {};

/// A clip to 512 features.
struct R2Plus1d18Backbone : video_resnet::Backbone<video_resnet::Factored, video_resnet::Conv<1, 7, 45, 1, 2>,
                                                   BatchNorm, ReLU, video_resnet::Conv<3, 1, 64>> {};

template <int Classes = 400, int Frames = 16, int Height = 112, int Width = 112>
using R3d18 = Network<Input<Frames, Height, Width, 3>, R3d18Backbone, Named<"fc", Dense<Classes>>>;

template <int Classes = 400, int Frames = 16, int Height = 112, int Width = 112>
using R2Plus1d18 = Network<Input<Frames, Height, Width, 3>, R2Plus1d18Backbone, Named<"fc", Dense<Classes>>>;

}  // namespace lockstep::models
