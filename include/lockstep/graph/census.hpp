// What can be known of a network at compile time.
#pragma once

#include "lockstep/graph/lowering.hpp"
#include "lockstep/graph/repertoire.hpp"

namespace lockstep::graph {

/// The sink of a `Lowering` that counts. Counts are `Dynamic` where they depend on a dynamic extent.
struct Census {
  Index parameters = 0;
  Index trained = 0;
  Index stored = 0;       ///< all variables
  Index activations = 0;  ///< that one sample keeps for the backward pass
  Array<Dims, ops::max_inputs> inputs{};
  Array<bool, ops::max_inputs> holds_ids{};
  int input_count = 0;
  Array<Dims, ops::max_outputs> outputs{};
  int output_count = 1;
  Repertoire repertoire = Repertoire::none();
  bool built_in = true;      ///< every operation is the library's own
  ops::Capacity capacity{};  ///< that the other operations need
  Refusal refusal{};

  std::string_view sought{};  ///< if set, the output is that of the layers with this name, and `matches` counts them
  int matches = 0;

  // A `Recompute` keeps only what leaves it, and the largest one's other values exist while it runs again.
  int recomputed = 0;
  Index transient = 0, most_transient = 0, last_size = 0;

  template <class Op>
  constexpr void add(const Op& op, const Application& application) {
    if constexpr (std::same_as<Op, ops::Input>) {
      if (op.slot < ops::max_inputs)
        holds_ids[op.slot] = op.element == ops::Element::id, inputs[input_count++] = op.shape;
    }
    repertoire.add(op, application.output.shape);
    count(application, ops::BuiltIn::has<Op>);
  }

  constexpr void name(std::string_view name, const Path& path, const Value& value) {
    if (!sought.empty() && (name == sought || path.is(sought)) && ++matches == 1) outputs[0] = value.sample_shape();
  }

  /// Adds all that has been counted since `before`, so many more times. Returns false if it must see each layer itself.
  constexpr bool count_again(const Census& before, int times) {
    if (!sought.empty() || recomputed > 0 || before.recomputed > 0) return false;
    for (const auto total : {&Census::parameters, &Census::trained, &Census::stored, &Census::activations}) {
      if (this->*total != Dynamic) this->*total += times * (this->*total - before.*total);
    }
    return true;
  }

  /// Also true for a network that has been refused, which has had its error.
  constexpr bool has_one_output_of_rank(int rank) const {
    return refusal.happened || (output_count == 1 && outputs[0].rank() == rank);
  }

  constexpr void finish() {
    count_activation(0, 0);
    add_to(activations, most_transient);
  }

 private:
  static constexpr void add_to(Index& total, Index more) {
    total = total == Dynamic || more == Dynamic ? Dynamic : total + more;
  }

  constexpr void count_activation(int part, Index size) {
    if (part != recomputed && recomputed > 0) {
      add_to(activations, transient == Dynamic ? Dynamic : last_size);
      most_transient = std::max(most_transient, std::exchange(transient, 0) - last_size);
    }
    recomputed = part;
    add_to(part > 0 ? transient : activations, last_size = size);
  }

  constexpr void count(const Application& application, bool is_built_in) {
    const List<ops::VariableSpec>& variables = *application.declaration.variables;
    if (!is_built_in) {
      built_in = false;
      capacity.inputs = std::max(capacity.inputs, application.declaration.input_count);
      capacity.variables = std::max(capacity.variables, variables.size());
    }
    if (application.output.batched) count_activation(application.recomputed, application.output.size());
    if (application.shares) return;
    for (const ops::VariableSpec& variable : variables) {
      const Index size = variable.shape.size();
      add_to(stored, size);
      if (variable.is_parameter()) add_to(parameters, size);
      if (variable.is_parameter() && !application.frozen) add_to(trained, size);
    }
  }
};

template <class Root>
concept LowersLoss = requires { Root::is_loss; };

/// At compile time, a root that lowers a loss sees a batch of unknown size.
template <class Root>
inline constexpr Extents extents_of{.whole_batch = LowersLoss<Root> ? Dynamic : 0};

template <class Root>
constexpr Census take_census(std::string_view sought = {}) {
  Census census{.sought = sought};
  // GCC 12 cannot copy an element that was left to its default, as a refused network's are.
  census.inputs.fill({}), census.outputs.fill({});
  Lowering lowering(census, extents_of<Root>);
  const Value outputs = lowering.template inside<Root>({});
  lowering.require(outputs.exists(), problem::no_input_comes_before_it);
  if (lowering.require(outputs.count <= ops::max_outputs, problem::too_many_outputs) && sought.empty()) {
    census.output_count = outputs.count;
    for (int k = 0; k < outputs.count; ++k) census.outputs[k] = lowering.member(outputs, k).sample_shape();
  }
  census.finish();
  census.refusal = lowering.refusal();
  return census;
}

template <class Root>
inline constexpr Census census_of = take_census<Root>();

}  // namespace lockstep::graph
