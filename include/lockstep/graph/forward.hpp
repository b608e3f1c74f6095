// Lowers a type that has a `forward`: calls it with a handle for each value, and gathers the handles that it returns.
#pragma once

#include <tuple>

#include "lockstep/graph/handle.hpp"
#include "lockstep/ops/elementwise.hpp"

namespace lockstep::graph {

inline constexpr int max_forward_arguments = 8;

template <class L, class Argument, int... K>
constexpr bool takes(std::integer_sequence<int, K...> /*arguments*/) {
  return requires(const L layer, Argument x) { layer.forward((void(K), x)...); };
}

/// Whether `L::forward` takes so many handles.
template <class L, class Lowering, int Count>
inline constexpr bool forward_takes = takes<L, functions::Handle<Lowering>>(std::make_integer_sequence<int, Count>{});

/// Gives each row of `like` its own copy of a value that all rows share, such as a parameter.
template <class Lowering>
constexpr Value for_each_row_of(Lowering& lowering, const Value& like, const Value& x) {
  if (!x.exists() || (x.folded == like.folded && (x.batched || !like.batched))) return x;
  return lowering.apply_to(ops::Elementwise{}, {&x, 1}, like);
}

template <class Lowering, class... Handles>
constexpr Value gather_results(Lowering& lowering, const Value& like, const std::tuple<Handles...>& results) {
  return std::apply(
      [&](const auto&... each) {
        return lowering.tuple(std::array<Value, sizeof...(each)>{for_each_row_of(lowering, like, each.value)...});
      },
      results);
}

template <class Lowering>
constexpr Value gather_results(Lowering& lowering, const Value& like, const functions::Handle<Lowering>& result) {
  return result.value.count > 1 ? result.value : for_each_row_of(lowering, like, result.value);
}

/// `x` is one value or a tuple. It goes to the overload that takes as many.
template <int Count = 1, class L, class Lowering>
constexpr Value call_forward(const L& layer, Lowering& lowering, const Value& x) {
  if constexpr (forward_takes<L, Lowering, Count>) {
    if (x.count == Count && lowering.require(x.exists(), problem::no_input_comes_before_it)) {
      return [&]<int... K>(std::integer_sequence<int, K...>) {
        const auto results = layer.forward(functions::Handle<Lowering>{&lowering, lowering.member(x, K)}...);
        return gather_results(lowering, rows_of(lowering.members(x)), results);
      }(std::make_integer_sequence<int, Count>{});
    }
  }
  if constexpr (Count < max_forward_arguments) return call_forward<Count + 1>(layer, lowering, x);
  lowering.require(false, problem::wrong_number_of_values);
  return x;
}

}  // namespace lockstep::graph
