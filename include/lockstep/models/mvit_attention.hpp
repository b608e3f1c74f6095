// MViTv2's pooling attention with decomposed relative positions (Li and others, 2022), with torchvision's keys.
//
// Tokens are a class token and then a grid of patches, as [1 + frames * rows * columns][channels]. Beside them travels
// a `grid`: a value of [frames][rows][columns][1] that is never computed, since only its extents are read.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models::mvit {

inline constexpr int head_width = 96;

using Norm = LayerNormWith<Epsilon<1e-6>>;
template <int Width>
using Linear = Dense<Width, TruncatedNormal<0.02>>;

/// The grid that pooling with this stride leaves.
constexpr auto pooled_grid(const auto& grid, int step) {
  return step == 1 ? grid : slice<1>(slice<2>(grid, 0, ToEnd, step), 0, ToEnd, step);
}

/// Pools the patches of [heads][tokens][width] by a depthwise convolution that all heads share.
template <int Step>
struct Pool {
  using Filter = Conv3d<3, 3, 3, head_width, Groups<head_width>, Stride<1, Step, Step>, Pad<1>, NoBias>;

  static constexpr auto forward(auto x, auto grid) {
    const auto heads = x.extent(0);
    auto patches = reshape(slice<1, 1, ToEnd>(x), {heads, grid.extent(0), grid.extent(1), grid.extent(2), head_width});
    patches = reshape(layer<"pool", TimeDistributed<Filter>>(patches), {heads, -1, head_width});
    return layer<"norm_act.0", Norm>(concat<1>(slice<1, 0, 1>(x), patches));
  }
};

/// The learned vector for each pair of a query and a key along one axis, as [queries][width][keys]. The table was
/// learned for an axis of `learned` steps, and is interpolated to any other.
constexpr auto relative_vectors(auto x, std::string_view name, int learned, functions::Extent queries,
                                functions::Extent keys) {
  auto table = parameter(x, name, {2 * learned - 1, head_width}, {.decays = false});
  const auto distances = one_hot_distances(x, queries, keys);
  if (distances.extent(2).value() != 2 * learned - 1) table = interpolate(table, {distances.extent(2)});
  return transpose(matmul(distances, table));
}

/// What each query adds to its score for each frame, each row and each column of keys, side by side. The class token
/// adds nothing. `side` is the larger of the queries' and the keys' grids, for the published clips.
constexpr auto position_scores(auto q, auto queries, auto keys, int side) {
  constexpr int published_frames = 8;
  const auto heads = q.extent(0), frames = queries.extent(0), rows = queries.extent(1), columns = queries.extent(2);
  const auto patches = reshape(slice<1, 1, ToEnd>(q), {heads, frames, rows, columns, head_width});
  const auto by_frame = matmul(reshape(patches, {heads, frames, rows * columns, head_width}),
                               relative_vectors(q, "rel_pos_t", published_frames, frames, keys.extent(0)));
  const auto by_row = matmul(patches, relative_vectors(q, "rel_pos_h", side, rows, keys.extent(1)));
  const auto by_column =
      matmul(transpose<2, 3>(patches), relative_vectors(q, "rel_pos_w", side, columns, keys.extent(2)));
  const auto scores =
      concat<-1>(reshape(by_frame, {heads, frames, rows, columns, keys.extent(0)}), by_row, transpose<2, 3>(by_column));
  return pad<1, 1, 0>(reshape(scores, {heads, frames * rows * columns, scores.extent(-1)}));
}

/// Attention between tokens on the grids `queries` and `keys`. A key's one-hot frame, row and column pick its three
/// position scores out of a query's. So with both appended, one dot product gives the whole score, and no
/// [queries][keys] bias is stored.
constexpr auto relative_attention(auto q, auto k, auto v, auto queries, auto keys, int side) {
  const auto scores = position_scores(q, queries, keys, side);
  const auto codes = pad<0, 1, 0>(one_hot_coordinates(q, {keys.extent(0), keys.extent(1), keys.extent(2)}));
  const auto filler = (codes.extent(1) + 7) / 8 * 8 - codes.extent(1);  // GPUs want a width of whole eights
  const auto wide_q = concat<-1>(q * (1 / functions::square_root(head_width)), pad<-1>(scores, 0, filler));
  const auto wide_k = concat<-1>(k, pad<-1>(broadcast(codes, {k.extent(0), 1, 1}), 0, filler));
  // The pooled queries are a shortcut for all tokens but the class token.
  return attention(wide_q, wide_k, v, {.scale = 1}) + pad<1, 1, 0>(slice<1, 1, ToEnd>(q));
}

/// [tokens][3 * heads * width] as the queries, keys and values, each [heads][tokens][width].
constexpr auto split_roles(auto x, int heads) {
  x = permute<1, 0, 2>(reshape(x, {-1, 3 * heads, head_width}));
  return std::array{slice<0>(x, 0, heads), slice<0>(x, heads, 2 * heads), slice<0>(x, 2 * heads, 3 * heads)};
}

template <int Heads, int QueryStep, int KeyStep, int Side>
struct Attention {
  static constexpr int width = Heads * head_width;

  static constexpr auto forward(auto x, auto grid) {
    const auto [q, k, v] = split_roles(layer<"qkv", Linear<3 * width>>(x), Heads);
    const auto mixed = relative_attention(
        layer<"pool_q", Pool<QueryStep>>(q, grid), layer<"pool_k", Pool<KeyStep>>(k, grid),
        layer<"pool_v", Pool<KeyStep>>(v, grid), pooled_grid(grid, QueryStep), pooled_grid(grid, KeyStep), Side);
    return layer<"project.0", Linear<width>>(reshape(permute<1, 0, 2>(mixed), {-1, width}));
  }
};

}  // namespace lockstep::models::mvit
