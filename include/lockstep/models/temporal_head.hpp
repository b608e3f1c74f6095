// A small transformer over the features of a clip's frames, which lets an image backbone tell their order.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

/// [frames][features] to `features + Width` values, for a dense layer to classify. It takes any number of frames. The
/// result begins with the frames' mean, so what needs no order is learned as quickly as without a transformer.
template <int Width = 128, int Heads = 4, int Blocks = 2>
struct TemporalTransformer {
  static constexpr auto forward(auto frames) {
    auto x = layer<"embed", Dense<Width>>(layer<"embed_norm", LayerNorm>(frames));
    x = layer<"blocks", Repeat<Blocks, TransformerBlock<Width, Heads>>>(x + sinusoids(x, x.extent(0), Width));
    return concat<0>(mean<0>(frames), layer<"norm", LayerNorm>(mean<0>(x)));
  }
};

}  // namespace lockstep::models
