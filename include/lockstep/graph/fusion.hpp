// Groups the nodes that a graph's outputs need, so that one kernel runs each group.
#pragma once

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/graph.hpp"
#include "lockstep/ops/pool.hpp"
#include "lockstep/ops/pool_taps.hpp"

namespace lockstep::graph {

/// The patterns that a back end has kernels for.
struct FusionRules {
  bool convolutions = false;  ///< a `FusedConvolution`
  bool shortcuts = false;     ///< and its `add`
  bool elementwise = false;   ///< chains of element-wise operations, and views that are read without a copy
};

/// These operations in this order, each optional. `before` is a simple activation, and so is `after` before a pool.
/// Only a ReLU can follow an `add`.
struct FusedConvolution {
  const Node* convolution = nullptr;
  const Node* before = nullptr;
  const Node* norm = nullptr;
  const Node* add = nullptr;
  const Node* after = nullptr;
  const Node* pool = nullptr;

  static constexpr bool can_take(const ops::MaxPool& max) { return max.window.taps() <= ops::PoolTaps::capacity; }
};

struct NodeGroup {
  enum class Kind { single, convolution, elementwise };
  static constexpr int longest_chain = 5;

  Kind kind = Kind::single;
  std::vector<const Node*> nodes{};  ///< each reads the one before
  FusedConvolution fused{};
  std::vector<Value> inputs{};          ///< those of the first node, then what each later one reads beside the chain
  std::vector<TensorLayout> layouts{};  ///< of the inputs, as [rows][shape]; dense unless the first node takes views
  std::vector<int> variables{};
  bool is_alias = false;  ///< a view whose readers find its elements in its input, so it has no forward pass

  const Node& first() const { return *nodes.front(); }
  const Node& last() const { return *nodes.back(); }
  const Value& output() const { return last().output; }
};

/// In the order in which they can run.
LOCKSTEP_COMPILED std::vector<NodeGroup> group_nodes(const Graph& graph, Index batch, const FusionRules& rules);

}  // namespace lockstep::graph

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/graph/fusion-inl.hpp"
#endif
