// A network as plain data: operations in the order they run, the values between them, and the variables.
#pragma once

#include <any>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lockstep/core/tensor_layout.hpp"
#include "lockstep/graph/path.hpp"
#include "lockstep/ops/input.hpp"

namespace lockstep::graph {

/// An operation's output under some shape. Values with the same `id` have the same elements in the same order.
struct Value {
  static constexpr int none = -1;
  static constexpr int max_rank =
      Dims::max_rank - 2;  ///< which leaves room for the batch, and for a vector as a matrix

  int id = none;
  Dims shape{};         ///< of one row
  Dims folded{};        ///< leading axes that `TimeDistributed` counts as rows
  bool batched = true;  ///< if not, all samples share it
  ops::Element element = ops::Element::real;
  int count = 1;  ///< above 1 for a tuple, which exists only while a network is lowered

  constexpr bool exists() const { return id != none; }
  /// Of one sample.
  constexpr Index size() const { return extent_product(folded.size(), shape.size()); }
  constexpr Index rows(Index batch) const { return (batched ? batch : 1) * folded.size(); }
  constexpr Index elements(Index batch) const { return rows(batch) * shape.size(); }
  /// As [rows][shape].
  constexpr TensorLayout dense(Index batch) const { return TensorLayout::dense(shape.with_front(rows(batch))); }

  constexpr Value reshaped(const Dims& new_shape, const Dims& new_folded) const {
    return {id, new_shape, new_folded, batched, element};
  }

  /// The shape of one sample, with the folded axes back in front.
  constexpr Dims sample_shape() const {
    Dims result = folded;
    for (const Index extent : shape) result.push_back(extent);
    return result;
  }

  constexpr bool operator==(const Value&) const = default;
};

/// The rows that an operation on these values has. A value that all rows share has fewer than the others.
constexpr Value rows_of(std::span<const Value> values) {
  Value like{.batched = values.empty()};
  for (const Value& value : values) {
    like.batched |= value.batched;
    if (value.folded.rank() > like.folded.rank()) like.folded = value.folded;
  }
  return like;
}

struct Variable {
  std::string name;  ///< its key in a weights file
  ops::VariableSpec spec;
  bool frozen = false;
  Index offset = 0;  ///< in the flat buffer

  Index size() const { return spec.shape.size(); }
  bool changes() const { return !frozen && spec.role != ops::Role::fixed; }
};

/// One use of an operation. Its index in the graph is the `id` of its output.
struct Node {
  std::any operation;
  std::string_view kind;
  std::string name;
  std::vector<Value> inputs;
  Value output;
  std::vector<int> variables{};
  bool frozen = false;
  bool constant = false;                  ///< no gradient flows through it
  bool takes_views = false;               ///< its kernel reads inputs with any strides
  int recomputed = 0;                     ///< the nodes of one `Recompute` have the same number, above 0
  int number = -1;                        ///< its index in the network as written, which keys its random numbers
  int origin = 0;                         ///< the network's input that its first input comes from
  Index carried_offset = 0, carried = 0;  ///< where its state starts in a sample's, and the size for each row
  ops::PaddedAxis padding{};  ///< of its first input, or attention's keys, if it leaves the padding out by itself
  /// What the operation's `settings()` gives. Without that member: empty if it has no data members, and else unknown.
  std::optional<std::string> settings{};

  template <class Op>
  const Op* as() const {
    return std::any_cast<Op>(&operation);
  }
};

/// All variables lie in one flat buffer of reals, in these consecutive regions; fixed ones come last.
/// The gradients' buffer has the same layout up to `changing`.
struct FlatLayout {
  static constexpr Index alignment = 64;  ///< of each variable, in elements; the gaps hold zeros

  Index weights = 0;   ///< the end of the weights, in layer order
  Index trained = 0;   ///< the end of the biases
  Index changing = 0;  ///< the end of the statistics
  Index size = 0;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Variable> variables;
  std::multimap<std::string, Value, std::less<>> named;  ///< layers' outputs, by name and by whole key
  std::vector<Value> outputs;
  FlatLayout layout;
  Index carried = 0;  ///< floats of state for each sample

  const Node& node(int id) const { return nodes[static_cast<std::size_t>(id)]; }
  const Variable& variable(int index) const { return variables[static_cast<std::size_t>(index)]; }
  /// The first, which is all that most networks have.
  const Value& output() const { return outputs.front(); }
};

}  // namespace lockstep::graph
