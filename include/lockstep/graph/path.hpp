// A layer's place among the containers around it, from which its variables get their keys.
#pragma once

#include <string>
#include <string_view>

#include "lockstep/core/shape.hpp"

namespace lockstep::graph {

/// One level of nesting.
struct Scope {
  static constexpr int unnumbered = -1;

  int position = 0;         ///< among its container's layers; what a `forward` calls is `unnumbered`
  std::string_view name{};  ///< replaces the position; with a leading '/', replaces the outer scopes too
  int children = 0;

  constexpr bool is_absolute() const { return name.starts_with('/'); }
  constexpr std::string_view bare_name() const { return name.substr(is_absolute() ? 1 : 0); }
  constexpr bool adds_a_level() const { return position != unnumbered || !name.empty(); }
};

struct Path {
  static constexpr int max_depth = 32;

  Array<Scope, max_depth> scopes{};  ///< the first is the network itself, which has no name
  int depth = 0;

  /// Such as `0.1` or `features.conv`.
  std::string text() const {
    std::string result;
    for (int level = 1; level <= depth; ++level) {
      const Scope& scope = scopes[level];
      if (!scope.adds_a_level()) continue;
      if (scope.is_absolute()) result.clear();
      if (!result.empty()) result += '.';
      result += scope.name.empty() ? std::to_string(scope.position) : scope.bare_name();
    }
    return result;
  }

  /// `text() == key`, for constant evaluation.
  constexpr bool is(std::string_view key) const {
    const auto strip = [&](std::string_view end) {
      return key.ends_with(end) && (key.remove_suffix(end.size()), true);
    };
    for (int level = depth, written = 0; level > 0; --level) {
      const Scope& scope = scopes[level];
      if (!scope.adds_a_level()) continue;
      if ((written++ > 0 && !strip(".")) || !strip(scope.bare_name())) return false;
      for (int number = scope.position, digits = 0; scope.name.empty() && (number > 0 || digits == 0);
           number /= 10, ++digits) {
        if (!strip(std::string_view("0123456789").substr(static_cast<std::size_t>(number % 10), 1))) return false;
      }
      if (scope.is_absolute()) break;
    }
    return key.empty();
  }
};

/// `layer1` takes in `layer1.0.weight`, but not `layer10.weight`. The empty name takes in everything.
inline bool lies_under(std::string_view name, std::string_view outer) {
  return outer.empty() || name == outer || (name.starts_with(outer) && name[outer.size()] == '.');
}

}  // namespace lockstep::graph
