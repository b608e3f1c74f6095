// A table of a graph's layers and variables.
#pragma once

#include "lockstep/core/format.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/graph.hpp"

namespace lockstep {

LOCKSTEP_COMPILED std::string summarise(const graph::Graph& graph);

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/summary-inl.hpp"
#endif
