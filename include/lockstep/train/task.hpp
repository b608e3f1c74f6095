// A data set as `Trainer::fit` sees it. Derive from `Task` to train on any kind of data, and include
// train/fit.hpp to run it.
#pragma once

#include "lockstep/run/task_data.hpp"

namespace lockstep {

/// Gives `fit` its batches, and scores the held-out samples.
class Task {
 public:
  virtual ~Task() = default;

  /// Comes first in every `fit`. Throws if the network does not suit the data.
  virtual TaskDescription prepare(const TaskSetup& setup) = 0;

  /// Begins an epoch at one of its steps. For a run to resume exactly, a batch must depend on the seed, the epoch and
  /// the step alone.
  virtual void start(Index epoch, Index step) = 0;

  /// Valid until the next call. It is not called past the epoch's end.
  virtual TaskBatch next() = 0;

  /// Every process calls this: it runs `learner.predictions()` on its share of the set, and adds up its counts with
  /// `learner.sum_over_ranks`. If there is no such set, return `{}`. It comes between epochs.
  virtual Evaluation evaluate(HeldOut set, Learner& learner) = 0;

  /// Named pictures for TensorBoard, of the batch that `next` last gave. Only the first process asks, now and then.
  virtual std::map<std::string, Picture> pictures(Predictions& /*predictions*/) { return {}; }
};

}  // namespace lockstep
