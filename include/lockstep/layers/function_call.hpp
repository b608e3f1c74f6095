// What the functions of a `forward` share: adding an operation, and naming the function if it refuses its inputs.
#pragma once

#include <array>

#include "lockstep/layers/options.hpp"

namespace lockstep {

/// Types that carry a function's name into a compile error.
namespace function {
// NOLINTBEGIN(readability-identifier-naming)
// clang-format off
struct arithmetic { static constexpr std::string_view name = "arithmetic"; };
struct attention { static constexpr std::string_view name = "attention"; };
struct broadcast { static constexpr std::string_view name = "broadcast"; };
struct concat { static constexpr std::string_view name = "concat"; };
struct flip { static constexpr std::string_view name = "flip"; };
struct hardmax { static constexpr std::string_view name = "hardmax"; };
struct interpolate { static constexpr std::string_view name = "interpolate"; };
struct matmul { static constexpr std::string_view name = "matmul"; };
struct max { static constexpr std::string_view name = "max"; };
struct mean { static constexpr std::string_view name = "mean"; };
struct one_hot { static constexpr std::string_view name = "one_hot"; };
struct pad { static constexpr std::string_view name = "pad"; };
struct permute { static constexpr std::string_view name = "permute"; };
struct reshape { static constexpr std::string_view name = "reshape"; };
struct roll { static constexpr std::string_view name = "roll"; };
struct slice { static constexpr std::string_view name = "slice"; };
struct softmax { static constexpr std::string_view name = "softmax"; };
struct sum { static constexpr std::string_view name = "sum"; };
struct whole_batch { static constexpr std::string_view name = "whole_batch"; };
// clang-format on
// NOLINTEND(readability-identifier-naming)
}  // namespace function

namespace functions {

/// Returns `body()`. If anything in it is refused, the error names `Function` and the shapes of `inputs`.
template <class Function, AnyHandle H, std::size_t Count>
constexpr H as_function(const std::array<H, Count>& inputs, auto body) {
  auto& lowering = *inputs[0].lowering;
  const graph::Caller outer = lowering.enter_function(
      {&Layer<Function>::type, inputs[0].value.shape, inputs[Count - 1].value.shape, Count > 1}, Function::name);
  const H result = body();
  lowering.leave_function(outer);
  return result;
}

template <class Function, class Op, AnyHandle H, std::same_as<H>... More>
constexpr H apply_operation(const Op& op, const H& x, const More&... more) {
  return as_function<Function>(std::array{x, more...}, [&] {
    return H{x.lowering, x.lowering->apply(op, x.value, more.value...)};
  });
}

constexpr Dims dims_of(const AnyHandle auto& x, std::initializer_list<Extent> extents) {
  Dims dims;
  if (!x.lowering->require(std::ssize(extents) <= graph::Value::max_rank, problem::too_many_axes)) return dims;
  for (const Extent& extent : extents) dims.push_back(extent.value());
  return dims;
}

}  // namespace functions
}  // namespace lockstep
