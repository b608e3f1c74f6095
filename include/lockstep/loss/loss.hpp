// What a loss is. There are two kinds, and a step takes the mean of either.
//
// Both have:
//   name
//   Target                  the element type of the targets, which have the output's shape without its last axis
//   per_element = true      optional: the targets have the output's whole shape
//   check(targets, size)    optional: runs on the host before each step; `size` is that of the output's last axis
//   settings()              optional: text by which a resumed run notices a change
//
// A loss on rows scores one row, the output's last axis or with `per_element` one element, against its target:
//   (row, target)           sets the row's gradients and returns a `Score`; see `Row`
//   weight(target)          optional: what the row counts for in the mean; the score and gradients must include it
//   table(), rule(table, size)  optional: floats to copy to the device, and the copyable value that scores with them
//
// A loss written as a function sees a whole sample, and through `whole_batch` all of them:
//   forward(outputs..., targets)  returns the losses to take the mean of, or a tuple of those and of accuracies.
//                           Its targets are `int` or `float`. Without a `Target` it takes only outputs.
#pragma once

#include "lockstep/graph/census.hpp"

namespace lockstep {

template <class Real>
struct Score {
  Real loss;
  bool correct = false;
};

/// What scores rows of `size` elements, given the device's copy of the loss's table.
template <class Loss>
auto rule_of(const Loss& loss, [[maybe_unused]] const float* table, [[maybe_unused]] int size) {
  if constexpr (requires { loss.table(); }) {
    return loss.rule(table, size);
  } else {
    return loss;
  }
}

template <class Loss>
concept PerElement = requires { requires Loss::per_element; };

template <class Loss>
concept HasTargets = requires { typename Loss::Target; };

/// How many handles a loss's `forward` takes; 0 for a loss on rows.
template <class Loss>
inline constexpr int forward_arguments = []<int... K>(std::integer_sequence<int, K...>) {
  return std::max({(graph::forward_takes<Loss, graph::Lowering<graph::Census>, K + 1> ? K + 1 : 0)...});
}(std::make_integer_sequence<int, graph::max_forward_arguments>{});

template <class Loss>
concept FunctionLoss = (forward_arguments<Loss> > 0);

/// How many of the network's outputs a loss reads.
template <class Loss>
inline constexpr int outputs_read = FunctionLoss<Loss> ? forward_arguments<Loss> - (HasTargets<Loss> ? 1 : 0) : 1;

/// The extents of the targets for an output of these.
template <class Loss>
constexpr Dims target_dims(const Dims& output) {
  return PerElement<Loss> || output.rank() == 0 ? output : output.without_back();
}

/// Adds a function loss's nodes to a graph. Its targets are the input `slot`.
template <FunctionLoss Loss, class Lowering>
constexpr graph::Value lower_loss(const Loss& loss, Lowering& lowering, std::span<const graph::Value> outputs,
                                  int slot) {
  graph::Value arguments = lowering.tuple(outputs);
  if constexpr (HasTargets<Loss>) {
    static_assert(TypeList<int, float>::has<typename Loss::Target>,
                  "lockstep: a loss with a forward takes int or float targets");
    const auto element = std::same_as<typename Loss::Target, int> ? ops::Element::label : ops::Element::real;
    arguments = lowering.append(arguments, lowering.source({slot, target_dims<Loss>(outputs[0].shape), element}));
  }
  const graph::Value results = lowering.forward(loss, arguments);
  if (!lowering.require(results.count <= 2, problem::wrong_number_of_values) || results.count == 1) return results;
  return lowering.append(lowering.member(results, 0), lowering.apply(ops::Detach{}, lowering.member(results, 1)));
}

}  // namespace lockstep
