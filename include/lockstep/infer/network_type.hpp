// A network's type as a value, for programs that choose among many networks at run time.
#pragma once

#include <typeinfo>

#include "lockstep/runtime/network.hpp"

namespace lockstep {

namespace detail {
/// Builds a network's graph without instantiating its class, which would walk the layers at compile time as well.
template <class Net>
struct GraphOf;

template <class... Layers>
struct GraphOf<Network<Layers...>> {
  static graph::Graph build(const graph::Extents& extents) { return graph::build<Sequential<Layers...>>(extents); }
};
}  // namespace detail

/// It compiles much faster than the `Network`, and finds a wrong shape only when a graph is built. The layers must
/// use built-in operations alone.
struct NetworkType {
  graph::Graph (*build)(const graph::Extents&) = nullptr;
  const char* name = "";  ///< the compiler's, as a run records it

  template <class Net>
  static NetworkType of() {
    // `typeid(Net)` would instantiate the class. In the Itanium ABI, a pointer's name is the same after a `P`.
    return {detail::GraphOf<Net>::build, typeid(Net*).name() + 1};
  }

  /// With new weights, as `Net{options}.model()`.
  Model model(const NetworkOptions& options) const { return detail::make_model(build, options, name); }
};

}  // namespace lockstep
