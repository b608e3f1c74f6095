// Answers a question about a video: one LSTM reads the frames, another the words, and two dense layers choose.
#pragma once

#include "lockstep/models/inception.hpp"

namespace lockstep::models {

namespace video_qa {
/// `Frames` begins with the video's input, and gives a vector for each frame. The words are the second input.
/// The batch norm brings out the small differences between questions, which are otherwise learned late.
template <class... Frames>
using Answerer = Network<
    Concat<Sequential<Frames..., Named<"/video", LSTM<128, LastState>>>,
           Sequential<Ids<Dynamic>, Named<"/words", Embedding<Dynamic, 32>>, Named<"/question", LSTM<64, LastState>>>>,
    Named<"norm", BatchNorm>, Named<"hidden", Dense<256>>, ReLU, Named<"answer", Dense<Dynamic>>>;

inline constexpr int side = 150, small_side = 48, features = 2048;

using SmallCnn = Sequential<Conv2d<4, 4, 16, Stride<2>, Same, NoBias>, BatchNorm, ReLU, MaxPool2d<2, 2>,  //
                            Conv2d<3, 3, 32, NoBias>, BatchNorm, ReLU, MaxPool2d<2, 2>,                   //
                            Conv2d<3, 3, 32, NoBias>, BatchNorm, ReLU, MaxPool2d<2, 2>,                   //
                            Flatten, Dense<128, NoBias>, BatchNorm, ReLU>;
}  // namespace video_qa

// Each takes `NetworkOptions::classes`, the number of answers, and `NetworkOptions::vocabulary`.

/// Any number of frames pass through a frozen InceptionV3, whose keys lie under `frames`.
using VideoQa = video_qa::Answerer<Input<Dynamic, video_qa::side, video_qa::side, 3>,
                                   Named<"/frames", Frozen<TimeDistributed<InceptionV3Backbone>>>>;

// The same in two parts, so that each frame's features can be computed once. The first has torchvision's keys.
using VideoQaBackbone = Network<Input<video_qa::side, video_qa::side, 3>, InceptionV3Backbone>;
using VideoQaOnFeatures = video_qa::Answerer<Input<Dynamic, video_qa::features>>;

/// With a small network on each frame, to be trained from scratch.
using VideoQaSmall = video_qa::Answerer<Input<Dynamic, video_qa::small_side, video_qa::small_side, 3>,
                                        Named<"/frames", TimeDistributed<video_qa::SmallCnn>>>;

}  // namespace lockstep::models
