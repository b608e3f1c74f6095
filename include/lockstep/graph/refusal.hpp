// What is known of the first layer or function that cannot take its input.
#pragma once

#include "lockstep/graph/path.hpp"
#include "lockstep/ops/problem.hpp"

namespace lockstep {

/// A constant whose address carries the type of a layer or function into a compile error.
template <class Type>
struct Layer {
  static constexpr char type = 0;
};

namespace graph {

/// The layer or function that is being lowered, and the shapes of its first and last input.
struct Caller {
  const char* type = nullptr;
  Dims given{}, other{};
  bool has_other = false;
  const char* within = nullptr;  ///< the layer whose `forward` has called it
  bool is_within = false;        ///< since a sanitizer keeps GCC from comparing `within` with null at compile time
  std::string_view function{};   ///< its name, if it is a function
};

struct Refusal {
  bool happened = false;
  const Problem* problem = nullptr;
  Caller caller{};
  Path path{};
};

}  // namespace graph
}  // namespace lockstep
