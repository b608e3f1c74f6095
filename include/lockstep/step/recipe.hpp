// What training minimises and how, without types, and the functions that build it on one back end.
#pragma once

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/shape_error.hpp"
#include "lockstep/loss/scorer.hpp"
#include "lockstep/loss/term.hpp"
#include "lockstep/optim/optimizer_settings.hpp"
#include "lockstep/optim/updater.hpp"
#include "lockstep/runtime/kernel_makers.hpp"

namespace lockstep {

struct Recipe {
  std::vector<LossTerm> losses;
  OptimizerSettings optimizers;

  template <class Loss, class Optimizer>
  static Recipe of(const Loss& loss, const Optimizer& optimizer) {
    Recipe recipe{std::apply([](const auto&... each) { return std::vector{LossTerm::of(each)...}; },
                             detail::as_losses(loss).terms),
                  Optimizers{optimizer}.settings};
    recipe.check();
    return recipe;
  }

  LOCKSTEP_COMPILED void check() const;

  /// All that two runs must share to be the same.
  LOCKSTEP_COMPILED std::string description() const;
};

/// Makes `Runner<B, Kind>` for whichever of the kinds `value` holds.
template <class Base, template <class, class> class Runner, class B, class... Kinds>
std::unique_ptr<Base> make_runner(B& backend, const std::any& value) {
  std::unique_ptr<Base> made;
  const auto attempt = [&]<class Kind>(const Kind* held) {
    if (held && !made) made = std::make_unique<Runner<B, Kind>>(backend, *held);
  };
  (attempt(std::any_cast<Kinds>(&value)), ...);
  if (!made) throw Error("this trainer was built without the loss or optimizer {}", value.type().name());
  return made;
}

/// The functions that make a network's kernels, losses and optimizers on one back end. With a prebuilt back end, those
/// that are left empty come from the library.
template <class B>
struct Makers {
  KernelMakers<B> kernels{};
  std::unique_ptr<Scorer<B>> (*scorer)(B&, const std::any&) = nullptr;
  UpdaterMaker<B>* updater = nullptr;

  template <class Root, class Loss, class Optimizer>
  static Makers of() {
    Makers makers;
    makers.use<Root>(std::type_identity<decltype(detail::as_losses(std::declval<Loss>()))>{});
    using Kinds = typename decltype(Optimizers{std::declval<Optimizer>()})::Types;
    if constexpr (!(is_prebuilt<B> && Kinds::template within<BuiltInOptimizers>)) makers.use_optimizers(Kinds{});
    return makers;
  }

  template <class Root, class... Kinds>
  void use(std::type_identity<Losses<Kinds...>> /*losses*/) {
    using Graph = detail::LossGraph<Root, Losses<Kinds...>>;
    static_assert(Graph::fits || Graph::network.refusal.happened,
                  "lockstep: the losses must read each of the network's outputs");
    if constexpr ((FunctionLoss<Kinds> || ...)) {
      [[maybe_unused]] constexpr graph::Verdict<Graph> fails_if_refused{};
      kernels = KernelMakers<B>::template of<Root, Graph>();
    } else {
      kernels = KernelMakers<B>::template of<Root>();
    }
    using OnRows = TypeList<std::conditional_t<FunctionLoss<Kinds>, detail::MeanOfValues, Kinds>...>;
    if constexpr (!(is_prebuilt<B> && OnRows::template within<BuiltInLosses>)) use_losses(OnRows{});
  }

  template <class... Kinds>
  void use_losses(TypeList<Kinds...> /*kinds*/) {
    scorer = make_runner<Scorer<B>, LossScorer, B, Kinds...>;
  }
  template <class... Kinds>
  void use_optimizers(TypeList<Kinds...> /*kinds*/) {
    updater = make_runner<Updater<B>, RuleUpdater, B, Kinds...>;
  }
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/step/recipe-inl.hpp"
#endif
