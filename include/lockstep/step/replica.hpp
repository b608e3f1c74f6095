// One copy of a network that trains on one device. This interface hides the device, the losses and the optimizers.
#pragma once

#include "lockstep/core/memory_limit.hpp"
#include "lockstep/loss/term.hpp"
#include "lockstep/runtime/model.hpp"
#include "lockstep/step/gradient_reducer.hpp"
#include "lockstep/step/step_result.hpp"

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
  bool ends_run = false;  ///< so no gradient may be left for a later step
};

struct StepRequest {
  Inputs inputs;
  /// One for each loss that takes targets, or one for all of them.
  Array<Targets, ops::max_losses> targets{};
  int target_count = 0;
  BatchShare share{};
  Index step = 0;
  std::uint64_t seed = 0;
  double rate_factor = 1;

  void add(const Targets& more) {
    if (target_count == ops::max_losses) throw Error("a step takes at most {} batches of targets", ops::max_losses);
    targets[target_count++] = more;
  }
};

/// What a replica is told of a step beside the request. A period is the steps from one update, or from one averaging
/// of the replicas' weights, to the next.
struct StepRole {
  bool ends_period = true;
  Index period_samples = 0;  ///< on all replicas, so far
  bool is_blank = false;     ///< the replica has no sample, so it runs one that counts for nothing
  bool synchronises_norms = false;
};

/// How a replica takes part in a job.
struct ReplicaOptions {
  std::unique_ptr<Collective> collective{};  ///< null if it is alone
  Combining combining{};
  int replicas = 1;  ///< in the whole job
  Sharers sharers{};
  Reporting reporting = Reporting::all;
};

class Replica {
 public:
  using Shapes = Array<Dims, ops::max_inputs>;

  virtual ~Replica() = default;

  // The stages of a step.
  /// Throws for whatever is wrong with the request. It involves no other replica.
  virtual void check(const StepRequest& request) = 0;
  /// Waits until another step can be issued. Throws for an earlier one whose failure nobody has read.
  virtual void reserve() = 0;
  virtual StepResult issue(const StepRequest& request, const StepRole& role) = 0;
  /// Throws now for a step that has failed, if that is known without waiting.
  virtual void poll() = 0;
  /// Waits for all steps, and throws as `reserve` does.
  virtual void finish() = 0;

  virtual Index period() const = 0;
  virtual Weights& weights() = 0;
  virtual Predictions& predictions() = 0;
  /// Replaces numbers in the host's memory by their sums over the job's replicas.
  virtual void sum(std::span<double> numbers) = 0;

  /// What training on this many samples takes. On the host, that of all the process's replicas together.
  virtual Index memory_bytes(Index batch, const Shapes& shapes) = 0;
  /// Throws if that is more than there is.
  virtual void require_memory(Index batch, const Shapes& shapes) = 0;

  // `Learner` documents these.
  virtual OptimizerState optimizer_state() = 0;
  virtual void restore(const OptimizerState& state) = 0;
  virtual void hold_average(bool held) = 0;
  virtual std::vector<float> gradients() = 0;
  virtual std::string description() const = 0;
  virtual double learning_rate() const = 0;
};

}  // namespace lockstep
