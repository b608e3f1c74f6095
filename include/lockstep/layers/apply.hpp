// Makes a layer of an operation.
#pragma once

#include "lockstep/layers/options.hpp"

namespace lockstep {

/// The layer of one operation with its default values, changed by any options. Layers of your own can derive from it.
template <ops::Operation Op, class... Options>
struct Apply {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const Op op = detail::with_options<Options...>(lowering, Op{});
    if constexpr (requires { Op::input_count; }) {
      lowering.require(Op::input_count == Dynamic || Op::input_count == x.count, problem::wrong_number_of_values);
      const graph::Value like = graph::rows_of(lowering.members(x));
      List<graph::Value> inputs;
      for (int k = 0; k < x.count; ++k) inputs.push_back(graph::for_each_row_of(lowering, like, lowering.member(x, k)));
      return lowering.apply_to(op, {inputs.begin(), inputs.end()}, like);
    } else {
      return lowering.apply(op, x);
    }
  }
};

}  // namespace lockstep
