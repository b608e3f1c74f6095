// What passes between a `Task` and the run that trains on it.
#pragma once

#include <optional>

#include "lockstep/io/settings.hpp"
#include "lockstep/run/run_description.hpp"
#include "lockstep/run/sample_list.hpp"
#include "lockstep/run/session.hpp"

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

}  // namespace lockstep
