// What the pretrained backbones share.
//
// A backbone is a layer that turns an image or a clip into one vector. Its layers are named as in the package that
// publishes its weights, as if they stood directly in the container around it. Static members describe those weights:
//
//   sample          the extents of one input
//   normalisation   of its pixels
//   crop_fraction   the side of the crop, over the short side of the resized picture
//   fps             for clips, the rate at which frames are sampled
//   head            the key of the classifier that follows the backbone
//
// Without the last three, they are torchvision's: 0.875, 15 and "fc".
#pragma once

#include "lockstep/media/video_options.hpp"
#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

inline constexpr Normalisation imagenet_normalisation{{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};
inline constexpr Normalisation kinetics_normalisation{{0.45F, 0.45F, 0.45F}, {0.225F, 0.225F, 0.225F}};

/// A container that adds no level to the names of the layers in it.
template <class Container>
struct Unnumbered : Container {
  static constexpr bool takes_no_position = true;
};

/// `ReLU(Main(x) + x)`, or with `Reshapes`, `ReLU(Main(x) + Projection(x))`.
template <class Main, bool Reshapes, class Projection>
struct ResidualBlock
    : Sequential<Unnumbered<Residual<Main, std::conditional_t<Reshapes, Named<"downsample", Projection>, Identity>>>,
                 ReLU> {};

}  // namespace lockstep::models
