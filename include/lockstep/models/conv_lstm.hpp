// A small network on each 320x240 frame, then an LSTM: a class for every frame.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

namespace conv_lstm {
using Frame = Sequential<Conv2d<10, 10, 30, Stride<4>, Valid>, ReLU, MaxPool2d<3, 3, Stride<2>, Valid>,
                         Conv2d<3, 3, 10, Stride<2>, Valid>, ReLU, Flatten, Dense<50>, ReLU>;
}

template <int Classes = 9, int Frames = Dynamic>
using ConvLstm =
    Network<Input<Frames, 240, 320, 3>, Named<"frame", TimeDistributed<conv_lstm::Frame>>,
            Named<"lstm", LSTM<50, Softsign, Peepholes, OneBias>>, Named<"output", TimeDistributed<Dense<Classes>>>>;

}  // namespace lockstep::models
