// Multi-head attention and the transformer's blocks, with timm's keys. They take [tokens][Width].
#pragma once

#include "lockstep/layers/containers.hpp"
#include "lockstep/layers/functions.hpp"
#include "lockstep/layers/layers.hpp"

namespace lockstep {

namespace detail {
struct TransformerOptions {
  bool causal = false, scales_layers = false;
  double epsilon = 1e-5, layer_scale = 0, drop_path = 0;
  int hidden = 0;
};

template <class... Options>
inline constexpr TransformerOptions transformer_options = [] {
  TransformerOptions options;
  (Options::set(options), ...);
  return options;
}();

template <int Width>
using Projection = Dense<Width, TruncatedNormal<0.02>>;
}  // namespace detail

/// Each token sees only itself and those before it.
struct Causal {
  static constexpr void set(detail::TransformerOptions& options) { options.causal = true; }
};

/// Multiplies each residual branch by a learned vector, which starts at this value.
template <Real Start>
struct LayerScale {
  static constexpr void set(detail::TransformerOptions& options) {
    options.scales_layers = true, options.layer_scale = Start.value;
  }
};

/// `StochasticDepth` on each residual branch.
template <Real Rate>
struct DropPath {
  static constexpr void set(detail::TransformerOptions& options) { options.drop_path = Rate.value; }
};

/// The width inside the feed-forward part, by default four times the block's.
template <int Width>
struct Hidden {
  static constexpr void set(detail::TransformerOptions& options) { options.hidden = Width; }
};

/// Self-attention on one input, and cross-attention from the first input to the second. Takes `Causal`.
template <int Width, int Heads, class... Options>
struct MultiHeadAttention {
  static constexpr AttentionOptions options{.heads = Heads, .causal = detail::transformer_options<Options...>.causal};
  static_assert(Heads > 0, "lockstep: attention needs at least one head");

  /// One dense layer makes the queries, keys and values. A bias broadcasts to [Heads][queries][keys].
  static constexpr auto self(auto x, auto... bias) {
    const auto mixed = attend(ops::Attention{options, 1}, layer<"qkv", detail::Projection<3 * Width>>(x), bias...);
    return layer<"proj", detail::Projection<Width>>(mixed);
  }
  static constexpr auto cross(auto x, auto context, auto... bias) {
    const auto queries = layer<"q", detail::Projection<Width>>(x);
    const auto rest = layer<"kv", detail::Projection<2 * Width>>(context);
    return layer<"proj", detail::Projection<Width>>(attend(ops::Attention{options, 2}, queries, rest, bias...));
  }

  static constexpr auto forward(auto x) { return self(x); }
  static constexpr auto forward(auto x, auto context) { return cross(x, context); }
  static constexpr auto forward(auto x, auto context, auto bias) { return cross(x, context, bias); }
};

/// Self-attention whose second input is a bias. It has the keys of `MultiHeadAttention` on one input.
template <int Width, int Heads, class... Options>
struct BiasedSelfAttention {
  static constexpr auto forward(auto x, auto bias) {
    return MultiHeadAttention<Width, Heads, Options...>::self(x, bias);
  }
};

/// Two dense layers with a GELU between them.
template <int HiddenWidth, int Width>
struct FeedForward
    : Sequential<Named<"fc1", detail::Projection<HiddenWidth>>, GELU, Named<"fc2", detail::Projection<Width>>> {};

/// Attention and then a feed-forward part, each after a layer norm and added to its input. With a second input, it also
/// attends to that between the two. Takes `Causal`, `Epsilon`, `LayerScale`, `DropPath` and `Hidden`.
template <int Width, int Heads, class... Options>
struct TransformerBlock {
  static constexpr detail::TransformerOptions options = detail::transformer_options<Options...>;
  using Norm = LayerNormWith<Epsilon<Real(options.epsilon)>>;

  /// Adds a branch to `x`. `scale` is the key of the branch's `LayerScale`.
  static constexpr auto join(auto x, auto branch, std::string_view scale) {
    if constexpr (options.scales_layers)
      branch = branch * parameter(x, scale, {Width}, {Initializer::constant(options.layer_scale), /*decays=*/false});
    return layer<StochasticDepth<Real(options.drop_path)>>(branch) + x;
  }
  static constexpr auto attend_to_self(auto x) {
    return join(x, layer<"attn", MultiHeadAttention<Width, Heads, Options...>>(layer<"norm1", Norm>(x)), "ls1.gamma");
  }
  static constexpr auto feed_forward(auto x) {
    using Mlp = FeedForward<(options.hidden > 0 ? options.hidden : 4 * Width), Width>;
    return join(x, layer<"mlp", Mlp>(layer<"norm2", Norm>(x)), "ls2.gamma");
  }

  static constexpr auto forward(auto x) { return feed_forward(attend_to_self(x)); }
  static constexpr auto forward(auto x, auto context) {
    x = attend_to_self(x);
    const auto found = layer<"cross_attn", MultiHeadAttention<Width, Heads>>(layer<"cross_norm", Norm>(x), context);
    return feed_forward(join(x, found, "cross_ls.gamma"));
  }
};

}  // namespace lockstep
