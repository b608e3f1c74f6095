// What a `Trainer` drives: one replica or, in `DataParallel`, all those of a process.
#pragma once

#include "lockstep/step/process_group.hpp"
#include "lockstep/step/replica.hpp"

namespace lockstep {

class Learner : public ProcessGroup {
 public:
  explicit Learner(std::unique_ptr<Replica> replica) { replicas_.push_back(std::move(replica)); }

  virtual StepResult step(const StepRequest& request) {
    lead().check(request);
    lead().reserve();
    const StepRole role = role_in_period(request.inputs.batch, request.share.ends_run);
    StepResult result = lead().issue(request, role);
    advance(role);
    lead().poll();
    return result;
  }

  /// Waits for all steps. Throws for one whose failure nobody has read.
  void finish() {
    for (const auto& replica : replicas_) replica->finish();
  }
  /// Until the gradients that are being accumulated are applied, or the replicas' weights are averaged.
  Index steps_left_in_period() const { return position_ == 0 ? 0 : lead().period() - position_; }

  virtual Predictions& predictions() { return lead().predictions(); }

  // For this process's batch; see `Replica`.
  Index memory_bytes(Index batch, const Replica::Shapes& shapes) {
    return lead().memory_bytes(largest_share(batch), shapes);
  }
  void require_memory(Index batch, const Replica::Shapes& shapes) {
    lead().require_memory(largest_share(batch), shapes);
  }

  OptimizerState optimizer_state() { return lead().optimizer_state(); }
  /// Drops any gradients that were being accumulated.
  void restore(const OptimizerState& state) {
    position_ = period_samples_ = 0;
    for (const auto& replica : replicas_) replica->restore(state);
  }

  /// Puts the moving average, if there is one, in place of the network's parameters, or the trained ones back. A step
  /// puts them back. Weights that were set in between stay, and the average starts again from them.
  virtual void hold_average(bool held) { lead().hold_average(held); }

  /// If any process has set its network's weights, gives every replica those of the first. All processes call it.
  virtual void synchronise_weights() {}

  /// Of the last step's loss, after clipping by norm, laid out as the flat buffer's trained part.
  std::vector<float> gradients() { return lead().gradients(); }
  /// The settings of the losses and the optimizers.
  std::string description() const { return lead().description(); }
  /// The first optimizer's, before the schedule.
  double learning_rate() const { return lead().learning_rate(); }

 protected:
  explicit Learner(std::vector<std::unique_ptr<Replica>> replicas) : replicas_(std::move(replicas)) {}

  /// Its weights are the network's.
  Replica& lead() const { return *replicas_.front(); }
  Index largest_share(Index batch) const { return ceil_div(batch, std::ssize(replicas_)); }

  StepRole role_in_period(Index samples, bool ends_run) const {
    return {.ends_period = position_ + 1 == lead().period() || ends_run, .period_samples = period_samples_ + samples};
  }
  void advance(const StepRole& role) {
    position_ = role.ends_period ? 0 : position_ + 1;
    period_samples_ = role.ends_period ? 0 : role.period_samples;
  }

  std::vector<std::unique_ptr<Replica>> replicas_;

 private:
  Index position_ = 0, period_samples_ = 0;
};

}  // namespace lockstep
