// What a network's fused convolutions can ask of a back end, so that a program compiles no other kernels.
#pragma once

#include <numeric>

#include "lockstep/graph/graph.hpp"
#include "lockstep/ops/built_in.hpp"

namespace lockstep::graph {

/// It holds for any values of the `Dynamic` extents. The default is everything.
struct Repertoire {
  unsigned taps = ~0U;      ///< bit n for a filter with `phase_taps() == n` on some axis
  bool groups = true;       ///< a convolution has several
  bool norms = true;        ///< there is a batch norm
  bool pools = true;        ///< there is a max-pool,
  bool overlaps = true;     ///< and its windows may not tile
  bool activations = true;  ///< there is one that is not simple
  Index channels = 1;       ///< divides the channels of every norm, activation and max-pool

  static constexpr Repertoire none() {
    constexpr Index widest_register = 16;
    return {0, false, false, false, false, false, widest_register};
  }

  friend constexpr Repertoire operator|(const Repertoire& a, const Repertoire& b) {
    return {a.taps | b.taps,
            a.groups || b.groups,
            a.norms || b.norms,
            a.pools || b.pools,
            a.overlaps || b.overlaps,
            a.activations || b.activations,
            std::gcd(a.channels, b.channels)};
  }

  template <class Op>
  constexpr void add([[maybe_unused]] const Op& op, [[maybe_unused]] const Dims& output) {
    if constexpr (std::same_as<Op, ops::Convolution>) {
      for (const ops::Axis& axis : op.sizes.window) taps |= 1U << std::min(axis.phase_taps(), 31);
      groups |= op.sizes.groups > 1;
    } else if constexpr (TypeList<ops::BatchNorm, ops::Activation, ops::MaxPool>::has<Op>) {
      channels = output.channels() == Dynamic ? 1 : std::gcd(channels, output.channels());
      if constexpr (std::same_as<Op, ops::Activation>) activations |= !op.is_simple();
      norms |= std::same_as<Op, ops::BatchNorm>;
      pools |= std::same_as<Op, ops::MaxPool>;
      if constexpr (std::same_as<Op, ops::MaxPool>) overlaps |= op.options.padding != ops::Padding::round_up;
    }
  }
};

}  // namespace lockstep::graph
