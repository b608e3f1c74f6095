// A table of a graph's layers and variables.
#pragma once

#include "lockstep/core/format.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/graph.hpp"
#include "lockstep/ops/activation.hpp"
#include "lockstep/ops/convolution.hpp"

namespace lockstep {

/// The name that a node's layer has in the front end, where its operation serves several.
LOCKSTEP_COMPILED std::string layer_kind(const graph::Node& node);

LOCKSTEP_COMPILED std::string summarise(const graph::Graph& graph);

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/summary_body.hpp"
#endif
