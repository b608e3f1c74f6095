// Turns a network's first refusal into one compile error, whose template arguments are the message.
#pragma once

#include "lockstep/graph/census.hpp"

namespace lockstep {

template <int... Numbers>
struct Position {};

/// A place in the `forward` of a layer.
template <const char* Forward, class At>
struct Within {};

template <class First, class Last>
struct Shapes {};

/// Instantiated only to fail.
template <const char* Refuser, class At, class Given, const Problem* Why>
struct ShapeError {
  static_assert(sizeof(At) == 0,
                "lockstep: a layer cannot take the shape it is given; see ShapeError<layer, position, "
                "shape, problem>");
};

namespace graph {

struct Accepted {};

/// `Source::refusal` is a constant.
template <class Source>
struct Explanation {
  static constexpr Refusal refusal = Source::refusal;

  struct Given {
    static constexpr Dims dims = refusal.caller.given;
  };
  struct Other {
    static constexpr Dims dims = refusal.caller.other;
  };

  /// Positions of the first `Level - 1` scopes have been gathered.
  template <int Level = 1, int... Numbers>
  static auto position() {
    if constexpr (Level > refusal.path.depth) {
      return Position<Numbers...>{};
    } else if constexpr (refusal.path.scopes[Level].position == Scope::unnumbered) {
      return position<Level + 1, Numbers...>();
    } else {
      return position<Level + 1, Numbers..., refusal.path.scopes[Level].position>();
    }
  }

  static auto error() {
    using At = decltype(position());
    using Shown = std::conditional_t<refusal.caller.has_other, Shapes<ShapeOf<Given>, ShapeOf<Other>>, ShapeOf<Given>>;
    if constexpr (refusal.caller.is_within) {
      return std::type_identity<
          ShapeError<refusal.caller.type, Within<refusal.caller.within, At>, Shown, refusal.problem>>{};
    } else {
      return std::type_identity<ShapeError<refusal.caller.type, At, Shown, refusal.problem>>{};
    }
  }
};

template <class Root>
struct RefusalOf {
  static constexpr Refusal refusal = census_of<Root>.refusal;
};

template <class Root>
auto verdict() {
  if constexpr (census_of<Root>.refusal.happened) {
    return Explanation<RefusalOf<Root>>::error();
  } else {
    return std::type_identity<Accepted>{};
  }
}

/// `Accepted`, or the `ShapeError` of the first layer that refuses its input.
template <class Root>
using Verdict = typename decltype(verdict<Root>())::type;

}  // namespace graph
}  // namespace lockstep
