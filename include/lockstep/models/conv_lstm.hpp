// A small network on each 320x240 frame, then an LSTM: a class for every frame.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

namespace conv_lstm {
template <class... Options>
using Frame = Sequential<Conv2d<10, 10, 30, Stride<4>, Valid, Options...>, ReLU, MaxPool2d<3, 3, Stride<2>, Valid>,
                         Conv2d<3, 3, 10, Stride<2>, Valid, Options...>, ReLU, Flatten, Dense<50, Options...>, ReLU>;

template <class... Options>
using Memory = LSTM<50, Softsign, Peepholes, OneBias, Options...>;

template <int Frames, class EachFrame, class Recurrence, class Output>
using Layout = Network<Input<Frames, 240, 320, 3>, Named<"frame", TimeDistributed<EachFrame>>,
                       Named<"lstm", Recurrence>, Named<"output", TimeDistributed<Output>>>;
}  // namespace conv_lstm

template <int Classes = 9, int Frames = Dynamic>
using ConvLstm = conv_lstm::Layout<Frames, conv_lstm::Frame<>, conv_lstm::Memory<>, Dense<Classes>>;

/// The same variables, with the classic first values. Gradients go back through 20 frames at most.
template <int Classes = 9, int Frames = Dynamic>
using ConvLstmOriginal =
    conv_lstm::Layout<Frames, conv_lstm::Frame<He>, conv_lstm::Memory<Xavier, Truncate<20>>, Dense<Classes, Xavier>>;

}  // namespace lockstep::models
