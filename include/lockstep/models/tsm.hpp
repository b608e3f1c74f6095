// ResNet-50 with a temporal shift at the start of each residual branch (Lin and others, 2019). It has the keys of
// `ResNet50`, so it starts from the same image weights.
#pragma once

#include "lockstep/models/resnet.hpp"

namespace lockstep::models {

namespace tsm {
/// Inside a `TimeDistributed`, gives a layer all of a clip's frames along a first axis.
template <class Inner>
struct AcrossFrames {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& frame) {
    if (!lowering.require(frame.folded.rank() > 0, problem::wrong_number_of_axes)) return frame;
    const graph::Value clip =
        frame.reshaped(frame.shape.with_front(frame.folded.channels()), frame.folded.without_back());
    return lowering.template inside<Inner>(clip).reshaped(frame.shape, frame.folded);
  }
};

template <int Width, int Step = 1, bool Reshapes = false>
struct Bottleneck : ResidualBlock<Sequential<AcrossFrames<TemporalShift<>>, resnet::BottleneckBranch<Width, Step>>,
                                  Reshapes, resnet::Projection<4 * Width, Step>> {};

template <int Width, int Step, int Blocks>
using Stage = Sequential<Bottleneck<Width, Step, true>, Unnumbered<Repeat<Blocks - 1, Bottleneck<Width>>>>;

using Frame = resnet::Backbone<Stage<64, 1, 3>, Stage<128, 2, 4>, Stage<256, 2, 6>, Stage<512, 2, 3>>;
}  // namespace tsm

/// A clip to 2,048 features.
struct TsmResNet50Backbone : Splice<Unnumbered<TimeDistributed<tsm::Frame>>, GlobalAvgPool> {
  static constexpr Dims sample{8, 224, 224, 3};
  static constexpr Normalisation normalisation = imagenet_normalisation;
  static constexpr double fps = 3.75, crop_fraction = 0.875;
  static constexpr std::string_view head = "fc";
};

template <int Classes = 400, int Frames = 8, int Height = 224, int Width = 224>
using TsmResNet50 =
    Network<Input<Frames, Height, Width, 3>, TsmResNet50Backbone, Dropout<0.5>, Named<"fc", Dense<Classes>>>;

}  // namespace lockstep::models
