// Networks that are not trees. bench/peers/known_values.py has the same ones in PyTorch.
#pragma once

#include "lockstep/lockstep.hpp"

namespace lockstep::test {

template <int Channels>
struct SqueezeExcite {
  static constexpr auto forward(auto x) {
    auto squeezed = layer<"fc1", Dense<Channels / 4>>(layer<GlobalAvgPool>(x));
    return x * layer<Sigmoid>(layer<"fc2", Dense<Channels>>(layer<ReLU>(squeezed)));
  }
};
using ExcitedNet = Network<Input<4, 6, 6, 3>, Conv3d<3, 3, 3, 16>, BatchNorm, Named<"se", SqueezeExcite<16>>, ReLU,
                           GlobalAvgPool, Dense<3>>;

/// SlowFast's two pathways, and the link from the fast one to the slow one.
struct SlowFast {
  static constexpr auto forward(auto clip) {
    auto slow = layer<ReLU>(layer<"slow", Conv3d<1, 3, 3, 16>>(slice<0, 0, ToEnd, 2>(clip)));
    auto fast = layer<ReLU>(layer<"fast", Conv3d<3, 3, 3, 4>>(clip));
    auto link = layer<"link", Conv3d<3, 1, 1, 8, Stride<2, 1, 1>, Pad<1, 0, 0>>>(fast);
    auto fused = layer<"fused", Conv3d<1, 3, 3, 16>>(concat<-1>(slow, link));
    return concat<0>(mean<0, 1, 2>(fused), mean<0, 1, 2>(fast));
  }
};
using LateralNet = Network<Input<4, 6, 6, 3>, Named<"paths", SlowFast>, Dense<3>>;

struct TwoHeads {
  static constexpr auto forward(auto x) { return std::tuple{layer<"label", Dense<3>>(x), layer<"box", Dense<4>>(x)}; }
};
using TwoHeadNet = Network<Input<4, 6, 6, 3>, Conv3d<3, 3, 3, 8>, ReLU, GlobalAvgPool, Named<"heads", TwoHeads>>;
inline auto two_losses() { return Losses{NamedLoss{"label", SoftmaxCrossEntropy{}}, NamedLoss{"box", L1Loss{}, 0.5}}; }

template <class Encoder>
struct Siamese {
  static constexpr auto forward(auto a, auto b) {
    return std::tuple{layer<"encoder", Encoder>(a), layer<"encoder", Encoder>(b)};
  }
};
using Encoder = Sequential<Conv3d<3, 3, 3, 8>, BatchNorm, ReLU, Flatten, Dense<5>>;
using SiameseNet = Network<Input<4, 6, 6, 3>, Input<4, 6, 6, 3>, Named<"pair", Siamese<Encoder>>>;

}  // namespace lockstep::test
