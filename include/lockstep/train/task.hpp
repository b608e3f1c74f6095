// A data set as `Trainer::fit` sees it. Derive from `Task` to train on any kind of data, and include
// train/fit.hpp to run it.
#pragma once

#include <optional>

#include "lockstep/io/settings.hpp"
#include "lockstep/train/fit_options.hpp"
#include "lockstep/train/run_description.hpp"
#include "lockstep/train/sample_list.hpp"
#include "lockstep/train/session.hpp"

namespace lockstep {

/// What `fit` tells a task before it starts.
struct TaskSetup {
  const Model& model;
  Index batch = 0;  ///< over all processes
  std::uint64_t seed = 0;
  int rank = 0;
  int ranks = 1;
  /// Throws if training on so many samples, in this process, would not fit in memory. A task can call it before it
  /// loads them.
  std::function<void(Index batch, const Dims& sample)> require_memory = [](Index /*batch*/, const Dims& /*sample*/) {};
};

/// What a task tells `fit` about its data.
struct TaskDescription {
  /// Equal for the same samples in the same order, wherever they are stored.
  std::string fingerprint;
  /// All that prediction needs, such as "classes", the preprocessing and a vocabulary, and whatever else changes the
  /// batches. `read_run` gives them back. A run resumes only if they and the fingerprint are the same.
  Settings settings;
  Index steps_per_epoch = 0;  ///< the same in every process
  /// Optional. With it, a refusal to resume names the first sample that differs, and unreadable ones may be left out.
  SampleList samples{};
};

/// This process's share of a batch, which may be empty. Its memory is the task's.
struct TaskBatch {
  Inputs inputs;
  TargetPointer targets{};  ///< such as `labels.data()`; a type other than the loss's `Target` is an error
  Dims target_dims;
  BatchShare share{};                   ///< set `first` and `total`
  std::vector<Targets> more_targets{};  ///< for the second loss that takes targets, and so on
};

/// The sets that a run scores, and never trains on.
enum class HeldOut { validation, test };

/// That set of `Videos`, `Images` or `Questions`.
const auto& held_out_set(const auto& data, HeldOut set) { return set == HeldOut::test ? data.test : data.validation; }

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
