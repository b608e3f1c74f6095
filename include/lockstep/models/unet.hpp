// U-Net (Ronneberger and others, 2015) with batch norm and nearest-neighbour upsampling: a class for every pixel.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

namespace unet {
template <int Width>
using Conv = Splice<Conv2d<3, 3, Width>, BatchNorm, ELU>;

template <int Width>
using Block =
    Sequential<Conv<Width>, std::conditional_t<Width == 128 || Width == 256, Dropout<0.2>, Identity>, Conv<Width>>;

/// One resolution: down to the next, back up, and joined with what went down.
/// It is a struct because nvcc 13 cannot pass a `Name` through an alias template.
template <Name Down, Name Up, int Width, class Below>
struct Level
    : Sequential<Named<Down, Block<Width>>, Concat<Sequential<MaxPool2d<2, 2>, Below, Upsample2d<2, 2>>, Identity>,
                 Named<Up, Block<Width>>> {};

using Level3 = Level<"/down.3", "/up.0", 256, Named<"/down.4", Block<512>>>;
using Level2 = Level<"/down.2", "/up.1", 128, Level3>;
using Level1 = Level<"/down.1", "/up.2", 64, Level2>;
using Level0 = Level<"/down.0", "/up.3", 32, Level1>;
}  // namespace unet

/// The height and width must be multiples of 16.
template <int Classes = 2, int Height = 224, int Width = 224>
using UNet = Network<Input<Height, Width, 3>, unet::Level0, Named<"output", Conv2d<1, 1, Classes>>>;

}  // namespace lockstep::models
