// What a `forward` is written with. docs/forward.md has a table of it all.
#pragma once

#include "lockstep/layers/function_call.hpp"
#include "lockstep/layers/math_functions.hpp"
#include "lockstep/layers/position_functions.hpp"
#include "lockstep/layers/shape_functions.hpp"

namespace lockstep {

/// What `parameter` takes.
struct ParameterOptions {
  Initializer initializer = Initializer::truncated_normal(0.02);
  bool decays = true;  ///< whether `l2` and `weight_decay` apply to it
};

namespace functions {

/// The `Count` values that a layer has returned, as a tuple of handles.
template <int Count, AnyHandle H>
constexpr auto unpack(const H& x) {
  const bool fits = x.lowering->require(x.value.count == Count, problem::wrong_number_of_values);
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return std::tuple{H{x.lowering, fits ? x.lowering->member(x.value, K) : graph::Value{}}...};
  }(std::make_integer_sequence<int, Count>{});
}

template <class L, AnyHandle H, std::same_as<H>... More>
constexpr auto call_layer(std::string_view name, const H& x, const More&... more) {
  const std::array<graph::Value, 1 + sizeof...(More)> values{x.value, more.value...};
  const H result{x.lowering, x.lowering->template called<L>(name, x.lowering->tuple(values))};
  if constexpr (requires { std::tuple_size<decltype(L{}.forward(x, more...))>::value; }) {
    return unpack<std::tuple_size_v<decltype(L{}.forward(x, more...))>>(result);
  } else {
    return result;
  }
}

/// Layer `L` on its inputs, with its variables under `Text`. The same name again, in one `forward`, shares them.
template <Name Text, class L, AnyHandle H, std::same_as<H>... More>
constexpr auto layer(const H& x, const More&... more) {
  return call_layer<L>(detail::Stored<Text>::name.view(), x, more...);
}

/// A layer without variables.
template <class L, AnyHandle H, std::same_as<H>... More>
constexpr auto layer(const H& x, const More&... more) {
  return call_layer<L>({}, x, more...);
}

/// A trained tensor, such as a class token, under the key `name`. `x` only tells which graph it belongs to.
template <AnyHandle H>
constexpr H parameter(const H& x, std::string_view name, std::initializer_list<Extent> extents,
                      const ParameterOptions& options = {}) {
  const ops::Parameter op{dims_of(x, extents), options.initializer,
                          options.decays ? ops::Role::weight : ops::Role::bias};
  return {x.lowering, x.lowering->parameter(name, op)};
}

template <Name Text, int... Extents, AnyHandle H>
constexpr H parameter(const H& x, const ParameterOptions& options = {}) {
  return parameter(x, detail::Stored<Text>::name.view(), {Extent::of_axis(Extents)...}, options);
}

/// An error shows the shapes of the first two inputs.
template <AnyHandle H, std::same_as<H>... More>
constexpr H attend(const ops::Attention& op, const H& first, const More&... more) {
  const std::array inputs{first, more...};
  return as_function<function::attention>(std::array{first, inputs[inputs.size() > 1 ? 1 : 0]},
                                          [&] { return apply_operation<function::attention>(op, first, more...); });
}

/// The softmax of scaled dot products, times the values. The last two axes are [tokens][width], and any before them,
/// such as the heads, are batched.
template <AnyHandle H>
constexpr H attention(const H& q, const H& k, const H& v, const AttentionOptions& options = {}) {
  return attend(ops::Attention{options}, q, k, v);
}

/// The bias broadcasts to [heads][queries][keys], and is added to the scaled products. Minus infinity masks a key.
template <AnyHandle H>
constexpr H attention(const H& q, const H& k, const H& v, const H& bias, const AttentionOptions& options = {}) {
  return attend(ops::Attention{options}, q, k, v, bias);
}

/// In a loss: the samples of the whole batch, over all replicas, along a new first axis.
template <AnyHandle H>
constexpr H whole_batch(const H& x) {
  return as_function<function::whole_batch>(std::array{x}, [&] {
    x.lowering->require(x.lowering->whole_batch() != 0, problem::only_a_loss_can_use_it);
    x.lowering->require(x.value.batched && x.value.folded.rank() == 0, problem::wrong_number_of_axes);
    return H{x.lowering,
             x.lowering->apply_to(ops::WholeBatch{x.lowering->whole_batch()}, {&x.value, 1}, {.batched = false})};
  });
}

/// In a loss: for each sample, a vector over `whole_batch`'s first axis with a 1 at its own place.
template <AnyHandle H>
constexpr H own_place(const H& x) {
  x.lowering->require(x.lowering->whole_batch() != 0, problem::only_a_loss_can_use_it);
  return {x.lowering, x.lowering->apply(ops::OwnPlace{x.lowering->whole_batch()})};
}

}  // namespace functions

// These can also be named in full. Argument-dependent lookup finds the others, which so hide no function of `std`.
using functions::attention, functions::concat, functions::layer, functions::matmul, functions::mean,
    functions::parameter, functions::permute, functions::reshape, functions::slice, functions::softmax, functions::sum;

}  // namespace lockstep
