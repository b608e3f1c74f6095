// What every code block of the manual may use without declaring it.
#pragma once

#include <iostream>

#include "lockstep/data/videos.hpp"
#include "lockstep/lockstep.hpp"

using namespace lockstep;

template <int Channels>
using Block = Sequential<Conv3d<3, 3, 3, Channels>, BatchNorm, ReLU, MaxPool3d<2, 2, 2>>;
using Net = Network<Input<16, 56, 56, 3>, Block<16>, Block<32>, GlobalAvgPool, Dense<6>>;

extern Net net;
extern Trainer<Net> trainer;
extern Tensor<float, Dynamic, 16, 56, 56, 3> clips;
extern Tensor<int, Dynamic> labels;
extern Videos videos;
