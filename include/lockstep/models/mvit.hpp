// MViTv2-S (Li and others, 2022), with torchvision's keys: a transformer whose grid of tokens shrinks as it widens.
#pragma once

#include "lockstep/models/mvit_attention.hpp"

namespace lockstep::models {

namespace mvit {
/// Stochastic depth, at a rate that grows from 0 in the first of the 16 blocks to 0.2 in the last.
struct GrowingDropPath {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const graph::Value factor = lowering.apply(ops::DropRow{0.2 * lowering.position() / 15}, x);
    return lowering.apply(ops::Elementwise{{ops::Formula::Function::multiply}}, x, factor);
  }
};

/// Halves the rows and columns of a shortcut, and keeps its class token.
constexpr auto max_pool_patches(auto x, auto grid) {
  auto patches = reshape(slice<0, 1, ToEnd>(x), {grid.extent(0), grid.extent(1), grid.extent(2), x.extent(1)});
  patches = layer<MaxPool3d<1, 3, 3, Stride<1, 2, 2>, Pad<0, 1, 1>>>(patches);
  return concat<0>(slice<0, 0, 1>(x), reshape(patches, {-1, x.extent(1)}));
}

/// A `QueryStep` of 2 halves the grid's rows and columns, and doubles the width.
template <int Heads, int QueryStep, int KeyStep, int Side>
struct Block {
  static constexpr int width = Heads * head_width;

  static constexpr auto forward(auto x, auto grid) {
    const auto normed = layer<"norm1", Norm>(x);
    if constexpr (QueryStep > 1) x = max_pool_patches(layer<"project", Linear<width>>(normed), grid);
    x = x + layer<GrowingDropPath>(layer<"attn", Attention<Heads, QueryStep, KeyStep, Side>>(normed, grid));
    const auto hidden = layer<GELU>(layer<"mlp.0", Linear<4 * width>>(layer<"norm2", Norm>(x)));
    return std::tuple{x + layer<GrowingDropPath>(layer<"mlp.3", Linear<width>>(hidden)), pooled_grid(grid, QueryStep)};
  }
};

using SmallBlocks = Sequential<Block<1, 1, 8, 56>,                                              //
                               Block<2, 2, 4, 28>, Block<2, 1, 4, 28>,                          //
                               Block<4, 2, 2, 14>, Unnumbered<Repeat<10, Block<4, 1, 2, 14>>>,  //
                               Block<8, 2, 1, 14>, Block<8, 1, 1, 7>>;

struct ClassToken {
  static constexpr auto forward(auto tokens, auto /*grid*/) { return select<0, 0>(tokens); }
};
}  // namespace mvit

/// A clip to the 768 features of its class token.
struct MViTv2SBackbone {
  static constexpr bool takes_no_position = true;
  static constexpr Dims sample{16, 224, 224, 3};
  static constexpr Normalisation normalisation = kinetics_normalisation;
  static constexpr double fps = 7.5, crop_fraction = 0.875;
  static constexpr std::string_view head = "head.1";

  static constexpr auto forward(auto clip) {
    const auto patches = layer<"conv_proj", Conv3d<3, 7, 7, 96, Stride<2, 4, 4>, Pad<1, 3, 3>>>(clip);
    const auto class_token = parameter<"pos_encoding.class_token", 96>(clip, {.decays = false});
    const auto tokens = concat<0>(unsqueeze<0>(class_token), reshape<-1, 96>(patches));
    const auto encoded = layer<"blocks", mvit::SmallBlocks>(tokens, slice<3, 0, 1>(patches));
    return layer<"norm", mvit::Norm>(layer<mvit::ClassToken>(encoded));
  }
};

template <int Classes = 400, int Frames = 16, int Height = 224, int Width = 224>
using MViTv2S =
    Network<Input<Frames, Height, Width, 3>, MViTv2SBackbone, Dropout<0.5>, Named<"head.1", mvit::Linear<Classes>>>;

}  // namespace lockstep::models
