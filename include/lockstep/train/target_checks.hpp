// Checks at compile time that the targets of a step suit its losses and the network's outputs.
#pragma once

#include "lockstep/graph/shape_error.hpp"
#include "lockstep/loss/combination.hpp"
#include "lockstep/runtime/inputs.hpp"

namespace lockstep::detail {

template <class Graph, class Loss, int Term>
struct TargetsOf {
  static constexpr Dims dims = target_dims<Loss>(Graph::output_of(Term)).with_front(Dynamic);
};

template <class Graph, class... Given>
struct TargetCheck;

template <class Root, class... Kinds, class... Given>
struct TargetCheck<LossGraph<Root, Losses<Kinds...>>, Given...> {
  using Graph = LossGraph<Root, Losses<Kinds...>>;
  static constexpr std::array<bool, sizeof...(Kinds)> takes{HasTargets<Kinds>...};

  /// How many of the losses before `term` take targets.
  static constexpr std::size_t taken_before(int term) {
    return static_cast<std::size_t>(std::count(takes.begin(), takes.begin() + term, true));
  }

  template <class Loss, int Term>
  static constexpr void check_one() {
    if constexpr (HasTargets<Loss>) {
      using Own = std::tuple_element_t<sizeof...(Given) == 1 ? 0 : taken_before(Term), std::tuple<Given...>>;
      static_assert(std::same_as<typename Own::value_type, typename Loss::Target>,
                    "lockstep: the targets' element type must be the loss's Target");
      check_batch<typename Own::StaticShape, ShapeOf<TargetsOf<Graph, Loss, Term>>>();
    }
  }

  /// A network or a loss that does not fit has had its error.
  template <int... Terms>
  static constexpr void check(std::integer_sequence<int, Terms...> /*terms*/) {
    constexpr std::size_t wanted = taken_before(sizeof...(Kinds));
    constexpr bool counted = sizeof...(Given) == wanted || (sizeof...(Given) == 1 && wanted > 1);
    static_assert(counted, "lockstep: give one tensor of targets for each loss that takes them");
    if constexpr (Graph::fits && counted) (check_one<Kinds, Terms>(), ...);
  }
  static constexpr void check() { check(std::make_integer_sequence<int, sizeof...(Kinds)>{}); }
};

}  // namespace lockstep::detail
