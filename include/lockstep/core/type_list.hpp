// A list of types.
#pragma once

#include <concepts>

namespace lockstep {

template <class... Types>
struct TypeList {
  template <class T>
  static constexpr bool has = (std::same_as<T, Types> || ...);
  template <class List>
  static constexpr bool within = (List::template has<Types> && ...);
};

}  // namespace lockstep
