// What a run's folder says about the run, so that prediction cannot drift from training.
#pragma once

#include <filesystem>
#include <optional>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/graph.hpp"
#include "lockstep/io/settings.hpp"

namespace lockstep {

/// What `read_run` gives.
struct RunDescription {
  struct Layer {
    std::string name, kind;
    Dims output;
    std::vector<int> inputs{};  ///< the numbers of the layers that it reads
    /// Those that change inference. Unknown in a run of format 1, and for an operation that hides them.
    std::optional<std::map<std::string, std::string>> options{};
  };

  Settings settings;  ///< the task's
  std::vector<Layer> layers;
  int format = 0;                    ///< of run.json
  std::string loss{};                ///< the loss's name
  bool loss_is_per_element = false;  ///< each output had a target of its own
  std::string network_type{};        ///< a digest of the compiler's name for the network's type

  /// Whether the run was trained with exactly this type, as `typeid(Net).name()` gives it.
  LOCKSTEP_COMPILED bool has_type(std::string_view type) const;

  /// The first way in which the graph computes something else than the run's network; empty if there is none.
  /// `Dynamic` extents agree with any, and options that change only training are not compared.
  /// Where a layer's options are unknown, the network's `type` must be the run's.
  LOCKSTEP_COMPILED std::string difference(const graph::Graph& graph, std::string_view type = {}) const;
  bool describes(const graph::Graph& graph) const { return difference(graph).empty(); }
};

/// Reads `folder / "run.json"`. Once the run has finished, its weights are `folder / "model.safetensors"`.
LOCKSTEP_COMPILED RunDescription read_run(const std::filesystem::path& folder);

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/run/run_description-inl.hpp"
#endif
