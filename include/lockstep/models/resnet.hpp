// ResNet-18 and ResNet-50 (He and others, 2015), with the keys of torchvision and timm.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace resnet {
template <int Size, int Channels, int Step = 1>
using Conv = Conv2d<Size, Size, Channels, Stride<Step>, Pad<Size / 2>, NoBias, He>;

template <int Channels, int Step>
using Projection = Sequential<Conv<1, Channels, Step>, BatchNorm>;

template <int Width, int Step = 1>
struct Basic : ResidualBlock<Sequential<Named<"conv1", Conv<3, Width, Step>>, Named<"bn1", BatchNorm>, ReLU,
                                        Named<"conv2", Conv<3, Width>>, Named<"bn2", BatchNorm>>,
                             Step != 1, Projection<Width, Step>> {};

/// The 3x3 convolution takes the stride.
template <int Width, int Step>
using BottleneckBranch = Splice<Named<"conv1", Conv<1, Width>>, Named<"bn1", BatchNorm>, ReLU,  //
                                Named<"conv2", Conv<3, Width, Step>>, Named<"bn2", BatchNorm>, ReLU,
                                Named<"conv3", Conv<1, 4 * Width>>, Named<"bn3", BatchNorm>>;

template <int Width, int Step = 1, bool Reshapes = false>
struct Bottleneck : ResidualBlock<BottleneckBranch<Width, Step>, Reshapes, Projection<4 * Width, Step>> {};

template <int Width, int Step>
using BasicStage = Sequential<Basic<Width, Step>, Basic<Width>>;

template <int Width, int Step, int Blocks>
using BottleneckStage = Sequential<Bottleneck<Width, Step, true>, Unnumbered<Repeat<Blocks - 1, Bottleneck<Width>>>>;

template <class Stage1, class Stage2, class Stage3, class Stage4>
struct Backbone : Splice<Named<"conv1", Conv<7, 64, 2>>, Named<"bn1", BatchNorm>, ReLU,
                         MaxPool2d<3, 3, Stride<2>, Pad<1>>, Named<"layer1", Stage1>, Named<"layer2", Stage2>,
                         Named<"layer3", Stage3>, Named<"layer4", Stage4>, GlobalAvgPool> {
  static constexpr Dims sample{224, 224, 3};
  static constexpr Normalisation normalisation{{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};
};
}  // namespace resnet

/// An image to 512 features.
struct ResNet18Backbone : resnet::Backbone<resnet::BasicStage<64, 1>, resnet::BasicStage<128, 2>,
                                           resnet::BasicStage<256, 2>, resnet::BasicStage<512, 2>> {};

/// An image to 2,048 features.
struct ResNet50Backbone : resnet::Backbone<resnet::BottleneckStage<64, 1, 3>, resnet::BottleneckStage<128, 2, 4>,
                                           resnet::BottleneckStage<256, 2, 6>, resnet::BottleneckStage<512, 2, 3>> {};

template <int Classes = 1000, int Height = 224, int Width = 224>
using ResNet18 = Network<Input<Height, Width, 3>, ResNet18Backbone, Named<"fc", Dense<Classes>>>;

template <int Classes = 1000, int Height = 224, int Width = 224>
using ResNet50 = Network<Input<Height, Width, 3>, ResNet50Backbone, Named<"fc", Dense<Classes>>>;

}  // namespace lockstep::models
