// A 3-D U-Net (Çiçek and others, 2016): a class for every voxel of a volume.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

namespace unet3d {
/// Volumes come in batches of one or two, whose statistics would not do for a batch norm.
template <int Width>
using Block = Repeat<2, Splice<Conv3d<3, 3, 3, Width, NoBias, He>, GroupNorm<4>, ReLU>>;

/// One resolution, and the `Below` coarser ones, each with twice the channels of the last.
template <int Width, int Below>
struct Level {
  static constexpr auto forward(auto x) {
    x = layer<"down", Block<Width>>(x);
    if constexpr (Below > 0) {
      const auto coarse = layer<"below", Level<2 * Width, Below - 1>>(layer<MaxPool3d<2, 2, 2>>(x));
      const auto grown = layer<"grow", ConvTranspose3d<2, 2, 2, Width, Stride<2>>>(coarse);
      x = layer<"up", Block<Width>>(concat<-1>(x, grown));
    }
    return x;
  }
};
}  // namespace unet3d

/// A volume with any number of channels to `Filters` features for each voxel, where `Filters` is a multiple of 4. Each
/// level but the last halves the extents, so they must be multiples of 2^(Levels - 1).
template <int Filters = 16, int Levels = 4>
struct UNet3dFeatures : unet3d::Level<Filters, Levels - 1> {
  static constexpr bool takes_no_position = true;
};

template <int Classes = 2, int Channels = 1, int Depth = 64, int Height = 64, int Width = 64,
          class Features = UNet3dFeatures<>>
using UNet3d = Network<Input<Depth, Height, Width, Channels>, Features, Named<"output", Conv3d<1, 1, 1, Classes>>>;

}  // namespace lockstep::models
