// The Vision Transformer (Dosovitskiy and others, 2021) and DINOv2 (Oquab and others, 2023), with timm's keys.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace vit {
/// The position table for `patches`. It is learned for the class token and `Grid` x `Grid` patches, and the patches'
/// part is interpolated to any other grid.
template <int Grid, int Width>
constexpr auto positions(auto patches) {
  const auto table = reshape<-1, Width>(parameter<"pos_embed", 1, 1 + Grid * Grid, Width>(patches, {.decays = false}));
  if (patches.extent(0).value() == Grid && patches.extent(1).value() == Grid) return table;
  const auto learned = reshape<Grid, Grid, Width>(slice<0, 1, ToEnd>(table));
  const auto fitted = interpolate_cubic(learned, {patches.extent(0), patches.extent(1)});
  return concat<0>(slice<0, 0, 1>(table), reshape<-1, Width>(fitted));
}

/// An image of any size to the `Width` features of its class token.
template <int Patch, int Grid, int Width, class Blocks>
struct Backbone {
  static constexpr bool takes_no_position = true;
  static constexpr Dims sample{224, 224, 3};
  static constexpr std::string_view head = "head";

  static constexpr auto forward(auto image) {
    const auto patches = layer<"patch_embed.proj", Conv2d<Patch, Patch, Width, Stride<Patch>, Valid>>(image);
    const auto class_token = reshape<1, Width>(parameter<"cls_token", 1, 1, Width>(image, {.decays = false}));
    const auto tokens = concat<0>(class_token, reshape<-1, Width>(patches)) + positions<Grid, Width>(patches);
    return layer<"norm", LayerNormWith<Epsilon<1e-6>>>(select<0, 0>(layer<"blocks", Blocks>(tokens)));
  }
};

template <int Width, int Heads>
struct Supervised : Backbone<16, 14, Width, Repeat<12, TransformerBlock<Width, Heads, Epsilon<1e-6>>>> {
  static constexpr Normalisation normalisation{{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
  static constexpr double crop_fraction = 0.9;
};

/// Its positions were learned on images of 518x518, and each branch of a block has a learned scale.
template <int Width, int Heads>
struct DinoV2 : Backbone<14, 37, Width, Repeat<12, TransformerBlock<Width, Heads, Epsilon<1e-6>, LayerScale<1e-5>>>> {
  static constexpr Normalisation normalisation = imagenet_normalisation;
  static constexpr double crop_fraction = 0.875;
};

template <class Features, int Classes, int Height, int Width>
using WithHead = Network<Input<Height, Width, 3>, Features, Named<"head", Dense<Classes, TruncatedNormal<0.02>>>>;
}  // namespace vit

// An image to 384 features, or to 768.
struct ViTSmallBackbone : vit::Supervised<384, 6> {};
struct ViTBaseBackbone : vit::Supervised<768, 12> {};
struct DinoV2SmallBackbone : vit::DinoV2<384, 6> {};
struct DinoV2BaseBackbone : vit::DinoV2<768, 12> {};

template <int Classes = 1000, int Height = 224, int Width = 224>
using ViTSmall = vit::WithHead<ViTSmallBackbone, Classes, Height, Width>;
template <int Classes = 1000, int Height = 224, int Width = 224>
using ViTBase = vit::WithHead<ViTBaseBackbone, Classes, Height, Width>;

// DINOv2's published files have no head: load them with `.skip = {"head"}`.
template <int Classes = 1000, int Height = 224, int Width = 224>
using DinoV2Small = vit::WithHead<DinoV2SmallBackbone, Classes, Height, Width>;
template <int Classes = 1000, int Height = 224, int Width = 224>
using DinoV2Base = vit::WithHead<DinoV2BaseBackbone, Classes, Height, Width>;

}  // namespace lockstep::models
