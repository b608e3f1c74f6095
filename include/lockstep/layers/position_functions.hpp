// The functions of a `forward` that give tables of positions. `x` only tells which graph a table belongs to.
#pragma once

#include "lockstep/layers/function_call.hpp"

namespace lockstep::functions {

/// The position table of "Attention is all you need": [positions][width], with sines and cosines in turn.
template <AnyHandle H>
constexpr H sinusoids(const H& x, Extent positions, Extent width) {
  return {x.lowering, x.lowering->apply_to(ops::Sinusoids{positions.value(), width.value()}, {}, {.batched = false})};
}

/// [queries][keys][2 * max(queries, keys) - 1]. Its product with a table of that many relative positions picks the
/// row for each pair of a query and a key.
template <AnyHandle H>
constexpr H one_hot_distances(const H& x, Extent queries, Extent keys) {
  return {x.lowering,
          x.lowering->apply_to(ops::OneHotDistances{queries.value(), keys.value()}, {}, {.batched = false})};
}

/// For each position of a grid, in order, a row with its one-hot coordinates side by side.
template <AnyHandle H>
constexpr H one_hot_coordinates(const H& x, std::initializer_list<Extent> grid) {
  return {x.lowering, x.lowering->apply_to(ops::OneHotCoordinates{dims_of(x, grid)}, {}, {.batched = false})};
}

}  // namespace lockstep::functions
