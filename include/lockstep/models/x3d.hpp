// X3D (Feichtenhofer, 2020), with pytorchvideo's keys.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace x3d {
template <int Channels, int Step = 1>
using Pointwise = Conv3d<1, 1, 1, Channels, Stride<1, Step, Step>, Valid, NoBias, He>;

/// Scales each channel by a gate that is computed from all channels' means.
template <int Channels>
struct SqueezeExcite {
  static constexpr int squeezed = static_cast<int>(round_up(Channels / 16, 8));

  static constexpr auto forward(auto x) {
    const auto means = reshape<1, 1, 1, Channels>(layer<GlobalAvgPool>(x));
    const auto hidden = layer<ReLU>(layer<"block.0", Conv3d<1, 1, 1, squeezed>>(means));
    return x * layer<Sigmoid>(layer<"block.2", Conv3d<1, 1, 1, Channels>>(hidden));
  }
};

/// Expands the channels 2.25 times, filters each by itself over space and time, and projects them back.
template <int Width, bool Excites, int Step>
struct Bottleneck {
  static constexpr int inner = Width * 9 / 4;
  using Depthwise = Conv3d<3, 3, 3, inner, Groups<inner>, Stride<1, Step, Step>, Pad<1>, NoBias, He>;

  static constexpr auto forward(auto x) {
    x = layer<ReLU>(layer<"norm_a", BatchNorm>(layer<"conv_a", Pointwise<inner>>(x)));
    x = layer<"norm_b.0", BatchNorm>(layer<"conv_b", Depthwise>(x));
    if constexpr (Excites) x = layer<"norm_b.1", SqueezeExcite<inner>>(x);
    return layer<"norm_c", BatchNorm>(layer<"conv_c", Pointwise<Width>>(layer<SiLU>(x)));
  }
};

template <int Width, bool Excites, int Step = 1>
struct Block {
  static constexpr auto forward(auto x) {
    auto shortcut = x;
    if constexpr (Step != 1) {
      shortcut = layer<"branch1_conv", Pointwise<Width, Step>>(x);
      if (x.extent(-1).value() != Width) shortcut = layer<"branch1_norm", BatchNorm>(shortcut);
    }
    return layer<ReLU>(layer<"branch2", Bottleneck<Width, Excites, Step>>(x) + shortcut);
  }
};

/// The first block halves the height and width. It has squeeze-and-excitation, and so has every second one after it.
template <int Width, int Blocks>
using Stage = Sequential<Block<Width, true, 2>,
                         Unnumbered<Repeat<(Blocks - 1) / 2, Splice<Block<Width, false>, Block<Width, true>>>>,
                         Unnumbered<Repeat<(Blocks - 1) % 2, Block<Width, false>>>>;

/// A convolution over space, then one over time. The package has their names the other way round.
struct Stem {
  static constexpr auto forward(auto x) {
    x = layer<"conv.conv_t", Conv3d<1, 3, 3, 24, Stride<1, 2, 2>, Pad<0, 1, 1>, NoBias, He>>(x);
    x = layer<"conv.conv_xy", Conv3d<5, 1, 1, 24, Groups<24>, NoBias, He>>(x);
    return layer<ReLU>(layer<"norm", BatchNorm>(x));
  }
};

struct ProjectedPool {
  static constexpr auto forward(auto x) {
    x = layer<ReLU>(layer<"pre_norm", BatchNorm>(layer<"pre_conv", Pointwise<432>>(x)));
    x = reshape<1, 1, 1, -1>(layer<GlobalAvgPool>(x));
    return reshape<-1>(layer<ReLU>(layer<"post_conv", Pointwise<2048>>(x)));
  }
};

template <int Blocks1, int Blocks2, int Blocks3, int Blocks4>
struct Backbone
    : Splice<Named<"blocks.0", Stem>, Named<"blocks.1.res_blocks", Stage<24, Blocks1>>,
             Named<"blocks.2.res_blocks", Stage<48, Blocks2>>, Named<"blocks.3.res_blocks", Stage<96, Blocks3>>,
             Named<"blocks.4.res_blocks", Stage<192, Blocks4>>, Named<"blocks.5.pool", ProjectedPool>> {
  static constexpr Normalisation normalisation = kinetics_normalisation;
  static constexpr std::string_view head = "blocks.5.proj";
};

template <class Features, int Classes, int Frames, int Height, int Width>
using WithHead =
    Network<Input<Frames, Height, Width, 3>, Features, Dropout<0.5>, Named<"blocks.5.proj", Dense<Classes>>>;
}  // namespace x3d

// A clip to 2,048 features. XS, S and M have the same layers, and differ in the clips that they were trained on.
struct X3dXSBackbone : x3d::Backbone<3, 5, 11, 7> {
  static constexpr Dims sample{4, 160, 160, 3};
  static constexpr double fps = 2.5, crop_fraction = 160.0 / 182;
};
struct X3dSBackbone : x3d::Backbone<3, 5, 11, 7> {
  static constexpr Dims sample{13, 160, 160, 3};
  static constexpr double fps = 5, crop_fraction = 160.0 / 182;
};
struct X3dMBackbone : x3d::Backbone<3, 5, 11, 7> {
  static constexpr Dims sample{16, 224, 224, 3};
  static constexpr double fps = 6, crop_fraction = 224.0 / 256;
};
struct X3dLBackbone : x3d::Backbone<5, 10, 25, 15> {
  static constexpr Dims sample{16, 312, 312, 3};
  static constexpr double fps = 6, crop_fraction = 312.0 / 356;
};

template <int Classes = 400, int Frames = 4, int Height = 160, int Width = 160>
using X3dXS = x3d::WithHead<X3dXSBackbone, Classes, Frames, Height, Width>;
template <int Classes = 400, int Frames = 13, int Height = 160, int Width = 160>
using X3dS = x3d::WithHead<X3dSBackbone, Classes, Frames, Height, Width>;
template <int Classes = 400, int Frames = 16, int Height = 224, int Width = 224>
using X3dM = x3d::WithHead<X3dMBackbone, Classes, Frames, Height, Width>;
template <int Classes = 400, int Frames = 16, int Height = 312, int Width = 312>
using X3dL = x3d::WithHead<X3dLBackbone, Classes, Frames, Height, Width>;

}  // namespace lockstep::models
