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
//   wide_on_host = true                on the CPU it can take several channels at once, and knows that it does
//   linear = true                      its gradients read neither its inputs nor its output
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>

#include "lockstep/core/pixels.hpp"
#include "lockstep/ops/lanes.hpp"
#include "lockstep/ops/problem.hpp"
#include "lockstep/ops/variable.hpp"

namespace lockstep::ops {

inline constexpr int max_inputs = 4;
inline constexpr int max_variables = 5;

/// The conversation in which an operation learns its input shapes and names its variables.
struct Declaration {
  Array<Dims, max_inputs> inputs{};
  int input_count = 0;
  Array<VariableSpec, max_variables> variables{};
  int variable_count = 0;
  Index carried = 0;  ///< floats of state that each row keeps from one `Streamed` call to the next
  bool refused = false;
  const Problem* problem = nullptr;

  constexpr void add(const VariableSpec& variable) { variables[variable_count++] = variable; }

  /// Refuses the input unless `condition` holds. Returns whether all is well so far.
  constexpr bool require(bool condition, const Problem& otherwise) {
    if (!condition && !refused) {
      refused = true;
      problem = &otherwise;
    }
    return !refused;
  }
};

/// One of the caller's batches, where the device can read it.
struct InputSource {
  const void* data = nullptr;
  bool is_bytes = false;
  const Affine* normalisation = nullptr;  ///< null for the default
  Index run = 0;                          ///< consecutive elements that share their channels' Affines
  const Index* lengths = nullptr;         ///< of each sample along its first axis; null if none is padded
};

/// What changes from one step to the next. It lies in the device's memory, so a recorded step can be replayed.
struct StepState {
  Array<InputSource, max_inputs> inputs{};
  const void* targets = nullptr;
  Random random{};           ///< keyed by seed and step
  Index first_sample = 0;    ///< of this replica, in the whole batch
  Index whole_batch = 0;     ///< samples over all replicas
  Index period_samples = 0;  ///< and over all steps since the last update
  double metric_share = 1;   ///< this replica's part of the whole batch; 0 if its one sample is a stand-in
  double share = 1;          ///< what its gradients count for: the same, unless replicas update on their own
  double rate_factor = 1;    ///< the schedule's
  float* carried = nullptr;  ///< each sample's state, if the batch is `Streamed`
  void* report = nullptr;    ///< where the host reads the step's outcome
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

/// All that an operation's bodies can see. Elements count through the whole batch; shapes are those of one row.
template <class LaneType, class Stored, class RealType, class HostLaneType>
struct Operands {
  using Lanes = LaneType;
  using HostLanes = HostLaneType;  ///< the CPU's register whatever `Lanes` is, and one lane elsewhere
  using Value = typename Lanes::Value;
  using Real = RealType;

  Index rows = 0;         ///< the batch, times any axes that `TimeDistributed` folded into it
  Index sample_size = 0;  ///< elements of the output for each sample
  bool training = false;
  int input_count = 0;
  Array<Dims, max_inputs> input_shapes{};
  Dims output_shape{};
  Array<Elements<Lanes, Stored>, max_inputs> inputs{};
  Elements<Lanes, Stored> output{};
  Elements<Lanes, Stored> output_gradient{};
  Array<const Real*, max_variables> variables{};
  Real* saved = nullptr;
  const StepState* step = nullptr;
  Index node = 0;
  int origin = 0;       ///< the network's input that the first input comes from
  bool folded = false;  ///< whether that input's first axis is part of the rows
  CarriedState state{};

  /// What is not wanted is null.
  struct Results {
    Stored* output = nullptr;
    Array<Stored*, max_inputs> input_gradients{};
    Array<Real*, max_variables> variable_gradients{};
  } results{};

  // Register `i` of an array.
  static constexpr Value load(const auto* from, Index i) { return Lanes::load(from + i * Lanes::width); }
  static constexpr void store(auto* to, Index i, const Value& value) { Lanes::store(to + i * Lanes::width, value); }

  /// A sweep's lanes share out `count` registers: on a CPU one lane walks them all, and on a GPU each takes one.
  static constexpr int lanes(Index count) { return HostLanes::width > 1 ? 1 : static_cast<int>(count); }
  static constexpr Index lane_end(int lane, Index count) { return HostLanes::width > 1 ? count : lane + 1; }

  /// How many of a row's `steps` are not padding.
  constexpr Index length(Index row, Index steps) const {
    const Index* lengths = step->inputs[origin].lengths;
    return lengths && !folded ? lengths[row] : steps;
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
