// What an operation is: a small value with a shape rule and constexpr bodies that every back end can run.
//
//   name                               for summaries
//   Dims declare(Declaration&)         checks the input shapes, adds variables, returns the output shape
//   output(c, i)                       element i of the output; `c` is an `Operands`
//   input_gradient(c, input, i)        element i of an input's gradient
//   variable_gradient(c, variable, i)  element i of a variable's gradient, if it has variables
//
// Optional:
//   settings()                         its options as text, by which a run tells it from one with other options
//   saved_size(c)                      how many reals `c.saved` keeps from the forward pass to the backward pass
//   forward(c, run), backward(c, run)  stages that come before that pass's elements. `run(stage, sweep)` calls
//                                      `step(c, stage, group, step, lane)`, which fills `c.saved`, or `c.results` in
//                                      place of a missing `output`, `input_gradient` or `variable_gradient`
//   channelwise = true                 it only moves, adds and scales channels, so it can take several at once
//   elementwise = true                 it also ignores shapes, so a row counts as one position
//   vectorised_on_cpu = true           on the CPU it can take several channels at once, and knows that it does
//   linear = true                      its gradients read neither its inputs nor its output
//   cheap = true                       its gradients do not read its output, which is better made again than kept
//   constant = true                    no gradient flows through it, so it needs no `input_gradient`
//   input_count = 2                    `Apply` gives it so many inputs, not one; `Dynamic` for any number
//   multiplies = true                  a stage may call `run.multiply(...)`, the back end's matrix product
//   kind()                             its name in summaries, if one type serves several layers
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>

#include "lockstep/core/list.hpp"
#include "lockstep/ops/lanes.hpp"
#include "lockstep/ops/problem.hpp"
#include "lockstep/ops/step_state.hpp"
#include "lockstep/ops/variable.hpp"

namespace lockstep::ops {

/// What an operation's `declare` is told, and where it names its variables.
struct Declaration {
  const Dims* inputs = nullptr;  ///< the shape of each
  int input_count = 0;
  List<VariableSpec>* variables = nullptr;
  Index carried = 0;  ///< floats of state that each row keeps from one `Streamed` call to the next
  bool refused = false;
  const Problem* problem = nullptr;

  constexpr void add(const VariableSpec& variable) { variables->push_back(variable); }

  /// Refuses the input unless `condition` holds. Returns whether all is well so far.
  constexpr bool require(bool condition, const Problem& otherwise) {
    if (!condition && !refused) {
      refused = true;
      problem = &otherwise;
    }
    return !refused;
  }
};

/// Work with an order: groups are independent, a group's steps follow one another, a step's lanes are independent.
struct Sweep {
  Index groups = 1;
  int steps = 1;
  int lanes = 1;

  /// Runs one group on one thread.
  void run(Index group, const auto& body) const {
    for (int step = 0; step < steps; ++step) {
      for (int lane = 0; lane < lanes; ++lane) body(group, step, lane);
    }
  }
};

/// Reads stored elements as values.
template <class Lanes, class Stored>
struct Elements {
  const Stored* data = nullptr;
  constexpr typename Lanes::Value operator[](Index i) const { return Lanes::load(data + i * Lanes::width); }
};

/// Where one operation's part of each sample's state lies.
struct CarriedState {
  Index offset = 0, row_size = 0;
  Index rows = 1;         ///< of each sample
  Index sample_size = 0;  ///< of all operations
};

/// The room in `Operands`. A network whose own operations have more inputs or variables gets more.
struct Capacity {
  int inputs = 1, variables = 5;
};

/// All that an operation's bodies can see. Elements count through the whole batch; shapes are those of one row.
template <class LaneType, class Stored, class RealType, class HostLaneType, Capacity Room = Capacity{}>
struct Operands {
  using Lanes = LaneType;
  using HostLanes = HostLaneType;  ///< the CPU's register whatever `Lanes` is, and one lane elsewhere
  using Value = typename Lanes::Value;
  using Real = RealType;

  Index rows = 0;         ///< the batch, times any axes that `TimeDistributed` folded into it
  Index sample_size = 0;  ///< elements of the output for each sample
  bool training = false;
  int input_count = 0;
  Array<Dims, Room.inputs> input_shapes{};
  Dims output_shape{};
  Array<Elements<Lanes, Stored>, Room.inputs> inputs{};
  Elements<Lanes, Stored> output{};
  Elements<Lanes, Stored> output_gradient{};
  Array<const Real*, Room.variables> variables{};
  Real* saved = nullptr;
  const StepState* step = nullptr;
  Index node = 0;        ///< tells the operation's random numbers from those of others
  int origin = 0;        ///< the network's input that the first input comes from
  PaddedAxis padding{};  ///< of the first input, if the operation follows it
  CarriedState state{};

  /// What is not wanted is null.
  struct Results {
    Stored* output = nullptr;
    Array<Stored*, Room.inputs> input_gradients{};
    Array<Real*, Room.variables> variable_gradients{};
  } results{};

  // Register `i` of an array.
  static constexpr Value load(const auto* from, Index i) { return Lanes::load(from + i * Lanes::width); }
  static constexpr void store(auto* to, Index i, const Value& value) { Lanes::store(to + i * Lanes::width, value); }

  /// A sweep's lanes share out `count` registers: on a CPU one lane walks them all, and on a GPU each takes one.
  static constexpr int lanes(Index count) { return HostLanes::width > 1 ? 1 : static_cast<int>(count); }
  static constexpr Index lane_end(int lane, Index count) { return HostLanes::width > 1 ? count : lane + 1; }

  /// How many of a row's `steps` are not padding.
  constexpr Index length(Index row, Index steps) const {
    return padding ? padding.length(*step, row / state.rows) : steps;
  }

  /// A row's state, or null if the batch is not `Streamed`.
  constexpr float* carried(Index row) const {
    if (!step->carried) return nullptr;
    return step->carried + row / state.rows * state.sample_size + state.offset + row % state.rows * state.row_size;
  }

  /// A draw from [0, 1) in steps of 2^-16 for element `i` of the output, the same on every device and however the
  /// batch is split among replicas. One hash serves four elements.
  constexpr Value uniform(Index i) const {
    const Random random = step->random.fork(node);
    const Index first = (step->first_sample * sample_size + i) * Lanes::width;
    alignas(64) Array<float, Lanes::width> draws{};
    for (int k = 0; k < Lanes::width; k += 4) {
      const std::uint64_t bits = random.bits((first + k) >> 2) >> 16 * (first & 3);
      for (int j = 0; j < std::min(4, int{Lanes::width}); ++j)
        draws[k + j] = static_cast<float>(static_cast<std::uint16_t>(bits >> 16 * j)) * 0x1p-16F;
    }
    return Lanes::load(draws.data());
  }
};

template <class Op>
concept Operation = std::is_trivially_copyable_v<Op> && requires(Op op, Declaration declaration) {
  { Op::name } -> std::convertible_to<std::string_view>;
  { op.declare(declaration) } -> std::same_as<Dims>;
};

}  // namespace lockstep::ops
