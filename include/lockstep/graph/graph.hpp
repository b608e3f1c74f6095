// A network as plain data: operations in the order they run, the values between them, and the variables.
#pragma once

#include <any>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/ops/operation.hpp"

namespace lockstep::graph {

/// One view of an operation's output. Views with the same `id` share their elements.
struct Value {
  static constexpr int none = -1;
  int id = none;
  Dims shape{};
  Dims folded{};  ///< leading axes that `TimeDistributed` treats as part of the batch

  constexpr bool exists() const { return id != none; }
  constexpr Index size() const { return extent_product(folded.size(), shape.size()); }
  /// The shape of one sample, with the folded axes back in front.
  constexpr Dims sample_shape() const {
    Dims result = folded;
    for (const Index extent : shape) result.push_back(extent);
    return result;
  }
  constexpr bool operator==(const Value&) const = default;
};

/// `layer1` takes in `layer1.0.weight`, but not `layer10.weight`. The empty name takes in everything.
inline bool lies_under(std::string_view name, std::string_view outer) {
  return outer.empty() || name == outer || (name.starts_with(outer) && name[outer.size()] == '.');
}

struct Variable {
  std::string name;  ///< its key in a weights file
  ops::VariableSpec spec;
  bool frozen = false;
  Index offset = 0;  ///< in the flat buffer

  Index size() const { return spec.shape.size(); }
  bool changes() const { return !frozen && spec.role != ops::Role::fixed; }
};

/// Its number in the graph is the `id` of its output.
struct Node {
  std::any operation;
  std::string_view kind;
  std::string name;
  std::vector<Value> inputs;
  Value output;
  std::vector<int> variables;
  bool frozen = false;
  int origin = 0;                         ///< the network's input that its first input comes from
  Index carried_offset = 0, carried = 0;  ///< where its state starts in a sample's, and the size for each row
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
  Index weights = 0;                      ///< the end of the weights, in layer order
  Index trained = 0;                      ///< the end of the biases
  Index changing = 0;                     ///< the end of the statistics
  Index size = 0;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Variable> variables;
  std::map<std::string, Value, std::less<>> named;
  Value output;
  FlatLayout layout;
  Index carried = 0;  ///< floats of state for each sample

  const Node& node(int id) const { return nodes[static_cast<std::size_t>(id)]; }
  const Variable& variable(int index) const { return variables[static_cast<std::size_t>(index)]; }
};

}  // namespace lockstep::graph
