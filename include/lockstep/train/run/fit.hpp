// A whole run of a task: epochs of training, then the held-out score and the run's files.
#pragma once

#include "lockstep/io/json.hpp"
#include "lockstep/runtime/weight_files.hpp"
#include "lockstep/train/run/progress.hpp"
#include "lockstep/train/run/run_folder.hpp"
#include "lockstep/train/task.hpp"

namespace lockstep {

LOCKSTEP_COMPILED RunDescription read_run(const std::filesystem::path& folder) {
  return detail::read_json(folder / "run.json",
                           [](const detail::Json& run) { return RunDescription{detail::settings_of(run.at("task"))}; });
}

namespace detail {

LOCKSTEP_COMPILED TaskDescription Session::prepare(Task& task, const FitOptions& options) const {
  if (options.batch < 1) throw Error("a batch needs at least 1 sample, not {}", options.batch);
  TaskDescription data = task.prepare({model, options.batch, seed, learner->rank(), learner->ranks()});
  learner->agree("the data set", data.fingerprint);
  learner->agree("the data's settings", json_text(json_of(data.settings)));
  learner->agree("the epochs, batch or steps",
                 fmt::format("{} {} {} {}", options.epochs, options.batch, options.max_steps, steps));
  return data;
}

LOCKSTEP_COMPILED FitResult Session::fit(Task& task, const FitOptions& options) {
  const TaskDescription data = prepare(task, options);
  if (data.steps_per_epoch < 1) throw Error("there is nothing to train on");
  if (options.epochs < 1) throw Error("a run needs at least 1 epoch, not {}", options.epochs);
  const bool writes = !options.out.empty() && learner->rank() == 0;
  std::optional<RunFolder> claim;
  if (writes) claim.emplace(options.out);

  FitResult result{.steps = options.epochs * data.steps_per_epoch};
  if (options.max_steps > 0) result.steps = std::min(result.steps, options.max_steps);
  const Index first = steps, epochs = ceil_div(result.steps, data.steps_per_epoch);
  const Schedule rates =
      schedule ? schedule : Schedule([&](Index step) { return CosineDecay{.steps = result.steps}(step - first); });
  Progress progress(learner->rank() == 0 ? options.progress : nullptr, epochs, result.steps);
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    task.start(ceil_div(first, data.steps_per_epoch) + epoch, 0);
    while (steps - first < std::min(result.steps, (epoch + 1) * data.steps_per_epoch)) {
      TaskBatch batch = task.next();
      batch.share.ends_run = steps + 1 - first == result.steps;
      const StepResult done = step(batch.inputs, batch.targets, batch.target_dims, rates, batch.share);
      progress.add_step(batch.share.total, done, done.accuracy(), 0);
    }
    result.loss = progress.loss();
    progress.end_epoch();
  }
  result.seconds = progress.seconds();

  if (writes) {
    write_json(options.out / "run.json", {{"task", json_of(data.settings)}});
    save_variables(options.out / RunFolder::model, stored_variables(*model.weights, model.weights->read()));
  }
  result.held_out = task.evaluate(HeldOut::test, *learner);
  if (result.held_out.samples == 0) result.held_out = task.evaluate(HeldOut::validation, *learner);
  Json metrics = result.held_out.numbers;
  metrics.update({{"steps", result.steps}, {"loss", result.loss}, {"seconds", result.seconds}});
  if (result.held_out.samples > 0) metrics["accuracy"] = result.held_out.accuracy;
  if (writes) write_json(options.out / "metrics.json", metrics);
  return result;
}

}  // namespace detail
}  // namespace lockstep
