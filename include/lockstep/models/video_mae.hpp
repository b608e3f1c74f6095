// VideoMAE's classifier (Tong and others, 2022): a plain transformer on small cubes of video, with transformers' keys.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace video_mae {
using Norm = LayerNormWith<Epsilon<1e-12>>;
template <int Width, class... Options>
using Linear = Dense<Width, TruncatedNormal<0.02>, Options...>;

/// The keys have no bias, which would change no softmax.
template <int Width, int Heads>
struct SelfAttention {
  static constexpr auto forward(auto x) {
    const auto q = layer<"attention.query", Linear<Width>>(x);
    const auto k = layer<"attention.key", Linear<Width, NoBias>>(x);
    const auto v = layer<"attention.value", Linear<Width>>(x);
    return layer<"output.dense", Linear<Width>>(attention(q, k, v, {.heads = Heads}));
  }
};

template <int Width, int Heads>
struct Block {
  static constexpr auto forward(auto x) {
    x = x + layer<"attention", SelfAttention<Width, Heads>>(layer<"layernorm_before", Norm>(x));
    const auto hidden = layer<"intermediate.dense", Linear<4 * Width>>(layer<"layernorm_after", Norm>(x));
    return x + layer<"output.dense", Linear<Width>>(layer<GELU>(hidden));
  }
};

/// Each token is 2 frames of 16x16 pixels. Its position is its number in the clip, so the published weights suit
/// frames of 224x224.
template <int Width, int Heads>
struct Backbone {
  static constexpr bool takes_no_position = true;
  static constexpr Dims sample{16, 224, 224, 3};
  static constexpr Normalisation normalisation = imagenet_normalisation;
  static constexpr double fps = 7.5, crop_fraction = 1;
  static constexpr std::string_view head = "classifier";

  static constexpr auto forward(auto clip) {
    using Cubes = Conv3d<2, 16, 16, Width, Stride<2, 16, 16>, Valid, TruncatedNormal<0.02>>;
    auto x = reshape<-1, Width>(layer<"videomae.embeddings.patch_embeddings.projection", Cubes>(clip));
    x = layer<"videomae.encoder.layer", Repeat<12, Block<Width, Heads>>>(x + sinusoids(x, x.extent(0), Width));
    return layer<"fc_norm", LayerNorm>(layer<GlobalAvgPool>(x));
  }
};

template <class Features, int Classes, int Frames, int Height, int Width>
using WithHead = Network<Input<Frames, Height, Width, 3>, Features, Named<"classifier", Linear<Classes>>>;
}  // namespace video_mae

// A clip to 384 features, or to 768.
struct VideoMaeSmallBackbone : video_mae::Backbone<384, 6> {};
struct VideoMaeBaseBackbone : video_mae::Backbone<768, 12> {};

template <int Classes = 400, int Frames = 16, int Height = 224, int Width = 224>
using VideoMaeSmall = video_mae::WithHead<VideoMaeSmallBackbone, Classes, Frames, Height, Width>;
template <int Classes = 400, int Frames = 16, int Height = 224, int Width = 224>
using VideoMaeBase = video_mae::WithHead<VideoMaeBaseBackbone, Classes, Frames, Height, Width>;

}  // namespace lockstep::models
