// SlowFast 8x8 on ResNet-50 (Feichtenhofer and others, 2019), with pytorchvideo's keys. A wide, slow pathway sees every
// fourth frame. A fast one with an eighth of the channels sees them all, and feeds the slow one after each stage.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace slowfast {
inline constexpr int frame_step = 4;

template <int Depth, int Size, int Channels, int Step = 1>
using Conv = Conv3d<Depth, Size, Size, Channels, Stride<1, Step, Step>, Pad<Depth / 2, Size / 2, Size / 2>, NoBias, He>;

template <int Depth, int Width>
using Stem = Sequential<Named<"conv", Conv<Depth, 7, Width, 2>>, Named<"norm", BatchNorm>, ReLU,
                        MaxPool3d<1, 3, 3, Stride<1, 2, 2>, Pad<0, 1, 1>>>;

/// A bottleneck whose first convolution spans `Depth` frames.
template <int Depth, int Width, int Step = 1, bool Reshapes = false>
struct Block {
  static constexpr auto forward(auto x) {
    auto y = layer<ReLU>(layer<"branch2.norm_a", BatchNorm>(layer<"branch2.conv_a", Conv<Depth, 1, Width>>(x)));
    y = layer<ReLU>(layer<"branch2.norm_b", BatchNorm>(layer<"branch2.conv_b", Conv<1, 3, Width, Step>>(y)));
    y = layer<"branch2.norm_c", BatchNorm>(layer<"branch2.conv_c", Conv<1, 1, 4 * Width>>(y));
    if constexpr (Reshapes) x = layer<"branch1_norm", BatchNorm>(layer<"branch1_conv", Conv<1, 1, 4 * Width, Step>>(x));
    return layer<ReLU>(y + x);
  }
};

template <int Depth, int Width, int Step, int Blocks>
struct Stage {
  static constexpr auto forward(auto x) {
    using Rest = Unnumbered<Repeat<Blocks - 1, Block<Depth, Width>>>;
    return layer<"res_blocks", Sequential<Block<Depth, Width, Step, true>, Rest>>(x);
  }
};

/// Takes the fast pathway to the slow one's frame rate.
template <int Channels>
using Lateral = Sequential<
    Named<"conv_fast_to_slow", Conv3d<7, 1, 1, Channels, Stride<frame_step, 1, 1>, Pad<3, 0, 0>, NoBias, He>>,
    Named<"norm", BatchNorm>, ReLU>;

/// One step of both pathways, after which the slow one gains `Gained` channels from the fast one.
template <class Slow, class Fast, int Gained>
struct Pathways {
  static constexpr auto forward(auto slow, auto fast) {
    slow = layer<"multipathway_blocks.0", Slow>(slow);
    fast = layer<"multipathway_blocks.1", Fast>(fast);
    if constexpr (Gained > 0) slow = concat<-1>(slow, layer<"multipathway_fusion", Lateral<Gained>>(fast));
    return std::tuple{slow, fast};
  }
};

template <int SlowDepth, int Width, int Step, int Blocks, int Gained = Width>
using Stages = Pathways<Stage<SlowDepth, Width, Step, Blocks>, Stage<3, Width / 8, Step, Blocks>, Gained>;

using Body = Sequential<Pathways<Stem<1, 64>, Stem<5, 8>, 16>, Stages<1, 64, 1, 3>, Stages<1, 128, 2, 4>,
                        Stages<3, 256, 2, 6>, Stages<3, 512, 2, 3, 0>>;

struct Pool {
  static constexpr auto forward(auto slow, auto fast) {
    return concat<0>(layer<GlobalAvgPool>(slow), layer<GlobalAvgPool>(fast));
  }
};
}  // namespace slowfast

/// A clip to 2,304 features. It takes the slow pathway's frames from the clip itself.
struct SlowFastR50Backbone {
  static constexpr bool takes_no_position = true;
  static constexpr Dims sample{32, 224, 224, 3};
  static constexpr Normalisation normalisation = kinetics_normalisation;
  static constexpr double fps = 15, crop_fraction = 0.875;
  static constexpr std::string_view head = "blocks.6.proj";

  static constexpr auto forward(auto clip) {
    return layer<slowfast::Pool>(layer<"blocks", slowfast::Body>(slice<0, 0, ToEnd, slowfast::frame_step>(clip), clip));
  }
};

template <int Classes = 400, int Frames = 32, int Height = 224, int Width = 224>
using SlowFastR50 =
    Network<Input<Frames, Height, Width, 3>, SlowFastR50Backbone, Dropout<0.5>, Named<"blocks.6.proj", Dense<Classes>>>;

}  // namespace lockstep::models
