// What the pretrained backbones share.
//
// A backbone is a layer that turns an image or a clip into one vector. Its layers are named as in torchvision and
// timm, as if they stood directly in the container around it. Its `normalisation` and `sample` extents are those of
// the published weights.
#pragma once

#include "lockstep/media/video_options.hpp"
#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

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
