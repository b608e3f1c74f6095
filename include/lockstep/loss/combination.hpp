// Several losses, and how they share out a network's outputs.
#pragma once

#include <string>
#include <tuple>

#include "lockstep/loss/loss.hpp"

namespace lockstep {

/// One of several losses. It is logged under `name`, and counts `weight` times in what is minimised.
template <class Loss>
struct NamedLoss {
  std::string name;
  Loss loss;
  double weight = 1;
};
template <class Loss>
NamedLoss(std::string, Loss) -> NamedLoss<Loss>;
template <class Loss>
NamedLoss(std::string, Loss, double) -> NamedLoss<Loss>;

/// Goes wherever a loss goes: `Losses{NamedLoss{"class", SoftmaxCrossEntropy{}}, NamedLoss{"box", L1Loss{}, 0.5}}`.
/// The losses take the network's outputs in order. If each takes as many as there are, they all take the same.
template <class... Kinds>
struct Losses {
  static_assert(sizeof...(Kinds) >= 1 && sizeof...(Kinds) <= ops::max_losses,
                "lockstep: a trainer takes from one to eight losses");

  explicit Losses(NamedLoss<Kinds>... each) : terms(std::move(each)...) {}

  std::tuple<NamedLoss<Kinds>...> terms;
};

namespace detail {
template <class Loss>
Losses<Loss> as_losses(const Loss& loss) {
  return Losses<Loss>{{"", loss}};
}
template <class... Kinds>
Losses<Kinds...> as_losses(const Losses<Kinds...>& losses) {
  return losses;
}

/// The first output that loss `term` reads, if each reads so many; -1 if they do not fit the network's outputs.
constexpr int first_output(std::span<const int> counts, int term, int outputs) {
  int before = 0, total = 0;
  bool share = true;
  for (int t = 0; t < std::ssize(counts); ++t) {
    const int count = counts.data()[t];
    before += t < term ? count : 0;
    total += count;
    share &= count == outputs;
  }
  return share ? 0 : total == outputs ? before : -1;
}

template <class Root, class Combination>
struct LossGraph;

/// What is known at compile time of the losses on a network. As a layer, it lowers those that are functions.
template <class Root, class... Kinds>
struct LossGraph<Root, Losses<Kinds...>> {
  static constexpr bool is_loss = true;
  static constexpr graph::Census network = graph::census_of<Root>;
  static constexpr std::array<int, sizeof...(Kinds)> counts{outputs_read<Kinds>...};
  static constexpr bool fits = !network.refusal.happened && first_output(counts, 0, network.output_count) >= 0;

  static constexpr Dims output_of(int term) {
    return network.outputs[first_output(counts, term, network.output_count)];
  }

  static constexpr graph::Value lower(auto& lowering, const graph::Value& /*nothing*/) {
    Array<graph::Value, ops::max_outputs> outputs{};
    for (int k = 0; k < network.output_count; ++k) outputs[k] = lowering.source({ops::max_inputs, network.outputs[k]});
    int term = 0;
    if constexpr (fits)
      (lower_one<Kinds>(lowering, outputs.data() + first_output(counts, term++, network.output_count)), ...);
    return outputs[0];
  }

  template <class Loss>
  static constexpr void lower_one([[maybe_unused]] auto& lowering, [[maybe_unused]] const graph::Value* outputs) {
    if constexpr (FunctionLoss<Loss>)
      lower_loss(Loss{}, lowering, {outputs, outputs + outputs_read<Loss>}, ops::max_inputs);
  }
};

template <class Root, class Loss>
using LossGraphOf = LossGraph<Root, decltype(as_losses(std::declval<Loss>()))>;
}  // namespace detail

}  // namespace lockstep
