// Derives the backward pass of a graph's node groups, and decides where in one arena everything lies.
#pragma once

#include "lockstep/graph/arena.hpp"
#include "lockstep/graph/fusion.hpp"

namespace lockstep::graph {

/// The memory that a group's kernel asks for.
struct Needs {
  Index saved_bytes = 0;  ///< kept from its forward to its backward pass
  Index forward_scratch_bytes = 0;
  Index backward_scratch_bytes = 0;
  bool keeps_inputs = false;  ///< whether the backward pass reads them
  bool keeps_output = false;
  Index kept_bytes = 0;                 ///< kept from one run to the next
  bool adds_to_input_gradient = false;  ///< whether it can, for its first input
  bool repeats_output = false;          ///< whether it can write its output again, cheaply, from what it saves
  bool runs_again = false;              ///< whether its forward pass is so cheap that its output is not worth keeping
  /// An input that is only added to the output. The backward pass does not read it, and the memory that holds the
  /// output's gradient afterwards holds this input's.
  int shortcut = -1;
};

/// One call of a group's kernel, and its memory.
struct Launch {
  using Slot = Arena::Slot;
  enum class Kind { forward, repeat_output, backward };

  /// A value with several readers gets a gradient from each. All but the first are added to the first.
  struct Accumulation {
    Slot total, part;
    Index size;
  };
  /// Likewise for a shared variable, whose total lies in the flat buffer.
  struct PartialGradient {
    int variable;
    Slot part;
    double factor;
  };

  Kind kind;
  std::size_t group;
  std::vector<Slot> inputs{}, input_gradients{};
  Slot output = Arena::none, output_gradient = Arena::none;
  Slot saved = Arena::none, scratch = Arena::none, kept = Arena::none;
  bool adds_to_input_gradient = false;
  std::vector<Slot> cleared{};  ///< to set to zero before the call
  std::vector<Accumulation> accumulations{};
  std::vector<PartialGradient> partial_gradients{};
  Index unfinished_weights = 0;  ///< after it, the gradients of the weights from this offset on are complete
};

struct MemoryPlan {
  struct Request {
    Index batch = 1;
    Index element_bytes = 4, real_bytes = 4;  ///< of an activation, and of a variable
    std::vector<bool> gradients{};            ///< which nodes' outputs have one; empty for inference
    int lag = 0;  ///< for how many later launches a convolution's backward pass may go on reading and writing
  };

  Arena arena;
  std::vector<Launch> forward, backward;
  std::vector<Arena::Slot> outputs;
  /// For each output, the gradient that a loss writes. In inference, room for the output as floats.
  std::vector<Arena::Slot> heads;
  std::vector<Launch::Accumulation> head_accumulations;  ///< for a value that is an output twice
  Index bytes = 0;
};

/// For each node, whether a gradient flows through its output: a variable's or, with `of_inputs`, an input's.
LOCKSTEP_COMPILED std::vector<bool> values_with_gradients(const Graph& graph, bool of_inputs);

LOCKSTEP_COMPILED MemoryPlan plan_memory(const Graph& graph, std::span<const NodeGroup> groups,
                                         std::span<const Needs> needs, const MemoryPlan::Request& request);

}  // namespace lockstep::graph

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/graph/memory_plan-inl.hpp"
#endif
