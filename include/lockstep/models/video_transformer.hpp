// A video transformer with attention over space and time together, small enough to learn from scratch on a laptop.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

/// A clip to `Width` features. Each token is 4 frames of 8x8 pixels, so a clip needs at least that many.
template <int Width = 64, int Heads = 2, int Blocks = 2>
struct VideoTransformer {
  static constexpr bool takes_no_position = true;

  static constexpr auto forward(auto clip) {
    auto x = reshape<-1, Width>(layer<"embed", Conv3d<4, 8, 8, Width, Stride<4, 8, 8>, Valid>>(clip));
    x = layer<"embed_norm", LayerNorm>(x) + sinusoids(x, x.extent(0), Width);
    x = layer<"blocks", Repeat<Blocks, TransformerBlock<Width, Heads>>>(x);
    return layer<"norm", LayerNorm>(mean<0>(x));
  }
};

template <int Classes = 6, int Frames = 16>
using VideoTransformerSmall = Network<Input<Frames, 56, 56, 3>, VideoTransformer<>, Named<"head", Dense<Classes>>>;

}  // namespace lockstep::models
