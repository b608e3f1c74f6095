// What a `Trainer` drives. It hides the device and the optimizer, so a trainer's type depends on neither.
#pragma once

#include "lockstep/runtime/model.hpp"
#include "lockstep/train/step_memory.hpp"
#include "lockstep/train/step_result.hpp"
#include "lockstep/train/target_pointer.hpp"

namespace lockstep {

/// All that an optimizer carries from step to step.
struct OptimizerState {
  std::string name;
  UpdateCounters counters;
  int slot_count = 0;
  std::vector<float> slots;  ///< each laid out as the flat buffer's trained part
};

/// Where a process's samples stand in the batch of the whole job.
struct BatchShare {
  Index first = 0;
  Index total = 0;        ///< 0 if it is not known
  bool ends_run = false;  ///< so nothing may be left for a later step
};

struct StepRequest {
  Inputs inputs;
  TargetPointer targets;
  Dims target_dims;
  BatchShare share{};
  Index step = 0;
  std::uint64_t seed = 0;
  double rate_factor = 1;
};

class Learner {
 public:
  virtual ~Learner() = default;
  virtual StepResult step(const StepRequest& request) = 0;
  /// Waits for all steps. Throws for one whose failure nobody has read.
  virtual void finish() = 0;
  virtual Predictions& predictions() = 0;
  virtual Index memory_bytes(Index batch, const Array<Dims, ops::max_inputs>& shapes) = 0;
  virtual OptimizerState optimizer_state() = 0;
  virtual void restore(const OptimizerState& state) = 0;
  /// Puts the moving average, if there is one, in place of the network's parameters, or the trained ones back. A step
  /// puts them back. Weights that were set in between stay, and the average starts again from them.
  virtual void hold_average(bool held) = 0;
  /// Of the last step's loss, after clipping by norm, laid out as the flat buffer's trained part.
  virtual std::vector<float> gradients() = 0;
  /// The settings of the loss and the optimizers.
  virtual std::string description() const = 0;
  /// The first optimizer's, before the schedule.
  virtual double learning_rate() const = 0;

  // A job of several replicas overrides these. Every process calls them in the same order.
  virtual Index steps_left_in_period() const { return 0; }
  virtual int rank() const { return 0; }
  virtual int ranks() const { return 1; }
  /// Replaces each number by its sum over the processes.
  virtual void sum_over_ranks(std::span<double> /*numbers*/) {}
  /// Throws unless `value` is the same in every process. Also gives every replica the first process's weights, if
  /// any process has changed its own.
  virtual void agree(std::string_view /*what*/, const std::string& /*value*/) {}
};

}  // namespace lockstep
