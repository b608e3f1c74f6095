// C3D (Tran and others, 2015) with batch norm, and a small relative that learns on a laptop.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

namespace c3d {
using Shift = BatchNormWith<NoScale>;
template <int Channels>
using Conv = Splice<Conv3d<3, 3, 3, Channels>, ReLU, Shift>;
using Pool = MaxPool3d<2, 2, 2>;
using Hidden = Splice<Dense<4096>, ReLU, Shift>;

template <int Channels, int PoolDepth = 2>
using SmallStage = Splice<Conv3d<3, 3, 3, Channels>, BatchNorm, ReLU, MaxPool3d<PoolDepth, 2, 2>>;
}  // namespace c3d

/// 78 million parameters. Clips of 1 to 16 frames give the same shapes from the last pool on.
template <int Classes = 101, int Frames = 16>
using C3d = Network<Input<Frames, 112, 112, 3>,                 //
                    c3d::Conv<64>, MaxPool3d<1, 2, 2>,          //
                    c3d::Conv<128>, c3d::Pool,                  //
                    c3d::Conv<256>, c3d::Conv<256>, c3d::Pool,  //
                    c3d::Conv<512>, c3d::Conv<512>, c3d::Pool,  //
                    c3d::Conv<512>, c3d::Conv<512>, c3d::Pool,  //
                    Flatten, c3d::Hidden, c3d::Hidden, Dropout<0.5>, Dense<Classes>, c3d::Shift>;

template <int Classes = 6, int Frames = 16>
using C3dSmall = Network<Input<Frames, 56, 56, 3>, c3d::SmallStage<16, 1>, c3d::SmallStage<32>, c3d::SmallStage<64>,
                         c3d::SmallStage<128>, GlobalAvgPool, Flatten, Dense<Classes>>;

}  // namespace lockstep::models
