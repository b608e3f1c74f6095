// Checks that a task and its options make sense, and the same sense in every process, and then runs it.
#pragma once

#include "lockstep/train/training_loop.hpp"

namespace lockstep::detail {

LOCKSTEP_COMPILED TaskDescription Session::prepare(Task& task, const FitOptions& options, bool trains) const {
  if (options.batch < 1) throw Error("a batch needs at least 1 sample, not {}", options.batch);
  TaskSetup setup{model, options.batch, seed, learner->rank(), learner->ranks()};
  if (trains)
    setup.require_memory = [&](Index batch, const Dims& sample) { learner->require_memory(batch, {{sample}}); };
  TaskDescription data = task.prepare(setup);
  learner->require_same("the data set", data.fingerprint);
  learner->require_same("the data's settings", json_text(json_of(data.settings)));
  learner->require_same("the epochs, batch or steps",
                        fmt::format("{} {} {} {}", options.epochs, options.batch, options.max_steps, steps));
  learner->synchronise_weights();
  return data;
}

LOCKSTEP_COMPILED FitResult Session::fit(Task& task, const FitOptions& options) {
  const TaskDescription data = prepare(task, options, /*trains=*/true);
  if (data.steps_per_epoch < 1) throw Error("there is nothing to train on");
  if (options.epochs < 1 || options.epochs > 1'000'000'000) {
    throw Error("a run needs from 1 to 1000000000 epochs, not {}", options.epochs);
  }
  if (const CheckpointOptions& when = options.checkpoints;
      when.keep < 0 || when.every_steps < 0 || !(when.every_seconds >= 0)) {
    throw Error("cannot keep {} checkpoints, every {} steps or {} seconds", when.keep, when.every_steps,
                when.every_seconds);
  }
  if (!(options.warm_up >= 0 && options.warm_up < 1))
    throw Error("a warm-up must take a share of the run from 0 to below 1, not {}", options.warm_up);
  if (options.warm_up > 0 && schedule)
    throw Error("a run with a schedule takes no warm_up: put WarmUp in the schedule");
  warm_up = options.warm_up;
  learner->hold_average(false);
  return TrainingLoop(*this, task, data, options).fit();
}

}  // namespace lockstep::detail
