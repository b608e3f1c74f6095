// A loss without its type, as a training step uses it.
#pragma once

#include <any>
#include <functional>
#include <limits>

#include "lockstep/graph/build.hpp"
#include "lockstep/loss/combination.hpp"
#include "lockstep/loss/losses.hpp"
#include "lockstep/loss/target_pointer.hpp"
#include "lockstep/runtime/inputs.hpp"

namespace lockstep {

/// One batch of targets, borrowed from the caller.
struct Targets {
  TargetPointer data{};
  Dims dims{};
};

struct LossTerm {
  using Lowering = graph::Lowering<graph::Builder>;

  std::string name, description;
  double weight = 1;
  int outputs = 1;         ///< that it reads
  Index target_bytes = 0;  ///< of one element; 0 if it has no targets
  std::any row_loss{};     ///< for a function loss, the one that takes the mean of its results
  /// Throws unless the targets suit an output of these extents. Their values are checked if the host can read them.
  std::function<void(const Targets& targets, const Dims& output, bool readable)> check{};
  /// For a function loss; see `lower_loss`.
  std::function<graph::Value(Lowering&, std::span<const graph::Value>, int slot)> lower{};
  bool gives_accuracy = false;  ///< as a second result of its function

  template <class Loss>
  static LossTerm of(const NamedLoss<Loss>& named) {
    const Loss& loss = named.loss;
    LossTerm term{named.name, std::string(Loss::name), named.weight, outputs_read<Loss>};
    if constexpr (requires { loss.settings(); }) term.description += ", " + loss.settings();
    if constexpr (HasTargets<Loss>) {
      term.target_bytes = sizeof(typename Loss::Target);
      term.check = [loss](const Targets& targets, const Dims& output, bool readable) {
        check_targets(loss, targets, output, readable);
      };
    }
    if constexpr (FunctionLoss<Loss>) {
      term.row_loss = detail::MeanOfValues{};
      term.lower = [loss](Lowering& lowering, std::span<const graph::Value> values, int slot) {
        return lower_loss(loss, lowering, values, slot);
      };
      term.gives_accuracy = returns_tuple<Loss>(std::make_integer_sequence<int, forward_arguments<Loss>>{});
    } else {
      term.row_loss = loss;
    }
    return term;
  }

 private:
  template <class Loss, int... K>
  static constexpr bool returns_tuple(std::integer_sequence<int, K...> /*arguments*/) {
    return requires(const Loss loss, functions::Handle<Lowering> x) { std::get<1>(loss.forward((void(K), x)...)); };
  }

  template <class Loss, class Target = typename Loss::Target>
  static void check_targets(const Loss& loss, const Targets& targets, const Dims& output, bool readable) {
    const Target* first = targets.data.for_loss<Loss>();
    const Dims sample = output.without_front();
    detail::check_extents("the targets", targets.dims, target_dims<Loss>(sample).with_front(output[0]));
    if (!first && targets.dims.size() > 0) throw Error("the batch has no targets");
    if (targets.dims.size() >= std::numeric_limits<int>::max()) throw Error("a batch can have at most 2^31 targets");
    const std::span<const Target> all(first, static_cast<std::size_t>(readable ? targets.dims.size() : 0));
    const bool by_element = PerElement<Loss> && !FunctionLoss<Loss>;
    if constexpr (requires { loss.check(all, 1); })
      loss.check(all, by_element ? 1 : static_cast<int>(sample.channels()));
  }
};

/// The first of `outputs` that each term reads. Throws if they do not fit.
LOCKSTEP_COMPILED std::vector<int> first_outputs(std::span<const LossTerm> terms, std::size_t outputs);

/// Adds the nodes of the function losses. The new outputs are, for each term, the value that its `row_loss` scores and
/// then, if it gives one, its accuracy.
LOCKSTEP_COMPILED graph::Graph add_losses(graph::Graph graph, std::span<const LossTerm> terms, Index whole_batch,
                                          unsigned padded);

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/loss/term-inl.hpp"
#endif
