// Watches or steers a run. The progress bar and TensorBoard are callbacks too.
#pragma once

#include "lockstep/run/task_data.hpp"

namespace lockstep {

/// One step, over all replicas.
struct StepSummary {
  Index samples = 0;
  double loss = 0;  ///< on the data alone
  double regularisation = 0;
  double accuracy = 0;
  double learning_rate = 0;
  double seconds = 0;                ///< that the host spent on it, waiting for data included
  std::vector<LossResult> losses{};  ///< each of several `Losses`, or the only one
};

/// The means of some steps, by their samples.
struct StepMeans {
  double samples = 0, loss = 0, regularisation = 0, accuracy = 0;

  void add(const StepSummary& step) {
    samples += static_cast<double>(step.samples);
    const double share = static_cast<double>(step.samples) / samples;
    loss += (step.loss - loss) * share;
    regularisation += (step.regularisation - regularisation) * share;
    accuracy += (step.accuracy - accuracy) * share;
  }
};

/// What a callback may look at, and ask for.
struct RunState {
  const Model& model;
  Learner& learner;
  Task& task;
  Index steps_per_epoch = 0;
  Index steps = 0;            ///< of the whole run
  Index step = 0;             ///< how many of them have been reported
  StepMeans epoch{};          ///< so far
  double seconds = 0;         ///< since this call of `fit` began to train
  double waited_seconds = 0;  ///< of those, for data
  TaskBatch batch{};          ///< the latest

  // A callback may set these. They take effect within a step or two; in a job of processes, within about a second.
  bool wants_checkpoint = false;
  bool wants_stop = false;    ///< as `FitOptions::stop`
  bool wants_finish = false;  ///< end here, with a model and scores, as for early stopping
};

/// Only the first process of a job calls these.
class Callback {
 public:
  virtual ~Callback() = default;
  /// `run.step` is above 0 if the run resumes.
  virtual void on_start(RunState& /*run*/) {}
  /// This is called one step late, so that a GPU never waits for the host. So the network's weights and `run.batch`
  /// may already be those of the next step.
  virtual void on_step(RunState& /*run*/, const StepSummary& /*step*/) {}
  /// Also after a last, partial epoch. Validation follows.
  virtual void on_epoch(RunState& /*run*/) {}
  virtual void on_evaluation(RunState& /*run*/, HeldOut /*set*/, const Evaluation& /*scores*/) {}
};

}  // namespace lockstep
