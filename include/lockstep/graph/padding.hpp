// Makes a graph follow the lengths of `Padded` inputs, so that no result depends on the padding.
#pragma once

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/graph.hpp"

namespace lockstep::graph {

struct Padding {
  std::vector<ops::PaddedAxis> outputs{};  ///< of each output; its padding holds zeros
  bool has_output_with_several = false;
  std::vector<std::pair<int, int>> joined{};  ///< inputs whose steps are combined, and so must have equal lengths
};

/// Bit k of `padded` says that input k has lengths. This follows each such axis through the graph, and puts a
/// `MaskPadding` before each operation that would read the padding. It throws for one that cannot leave it out.
LOCKSTEP_COMPILED Padding follow_lengths(Graph& graph, unsigned padded);

}  // namespace lockstep::graph

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/graph/padding-inl.hpp"
#endif
