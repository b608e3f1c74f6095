// Logs a run for TensorBoard.
#pragma once

#include <functional>
#include <map>

#include "lockstep/io/event_file.hpp"
#include "lockstep/io/text.hpp"
#include "lockstep/run/callback.hpp"
#include "lockstep/run/stopwatch.hpp"
#include "lockstep/run/task_data.hpp"

namespace lockstep::detail {

class TensorBoard final : public Callback {
 public:
  /// Gives the task's named pictures of the latest batch.
  using Pictures = std::function<std::map<std::string, Picture>()>;

  /// `warnings` may be null.
  TensorBoard(const std::filesystem::path& folder, Index step, std::FILE* warnings, Pictures task_pictures)
      : file_(folder, step + 1), warnings_(warnings), task_pictures_(std::move(task_pictures)) {}

  /// A point is the mean of the steps since the one before. There are at least 100, and one a second if steps allow.
  void on_step(RunState& run, const StepSummary& step) override {
    means_.add(step);
    for (const LossResult& each : step.losses) {
      if (!each.name.empty())
        named_means_[each.name].add({.samples = step.samples, .loss = each.loss, .accuracy = each.accuracy});
    }
    seconds_ += step.seconds;
    const bool last = run.step == run.steps;
    if (!last && run.step % std::max<Index>(run.steps / 100, 1) != 0 && run.seconds - logged_at_ < 1) return;
    file_.add_scalar("loss/total", means_.loss + means_.regularisation);
    file_.add_scalar("loss/data", means_.loss);
    file_.add_scalar("loss/regularisation", means_.regularisation);
    file_.add_scalar("train/accuracy", means_.accuracy);
    file_.add_scalar("train/learning_rate", step.learning_rate);
    file_.add_scalar("train/samples_per_second", means_.samples / std::exchange(seconds_, 0));
    for (const auto& [name, means] : std::exchange(named_means_, {})) {
      file_.add_scalar("losses/" + name, means.loss);
      file_.add_scalar("accuracies/" + name, means.accuracy);
    }
    means_ = {};
    logged_at_ = run.seconds;
    if (last || run.seconds >= details_due_) try_details(run);
    file_.write(run.step);
  }

  void on_evaluation(RunState& run, HeldOut set, const Evaluation& scores) override {
    const std::string group = set == HeldOut::test ? "test/" : "validation/";
    file_.add_scalar(group + "accuracy", scores.accuracy);
    for (const auto& [name, number] : scores.numbers) file_.add_scalar(group + name, number);
    if (scores.confusion.classes() > 0 && run.step == run.steps) add(group + "confusion", scores.confusion.picture());
    file_.write(run.step);
  }

 private:
  /// Histograms and pictures are spaced so as to take at most 0.5% of the time. A failure to make them is reported
  /// once, and does not end the run.
  void try_details(RunState& run) {
    const Stopwatch watch;
    try {
      add_details(run);
    } catch (const std::exception& error) {
      if (std::FILE* out = std::exchange(warnings_, nullptr)) {
        std::fprintf(out, "some of TensorBoard's histograms and pictures are left out: %s\n",
                     printable(error.what()).c_str());
      }
    }
    details_due_ = run.seconds + std::max(5.0, 200 * watch.seconds());
  }

  void add_details(RunState& run) {
    Weights& weights = *run.model.weights;
    const float* values = weights.read();
    const std::vector<float> gradients = run.learner.gradients();
    for (const graph::Variable& variable : weights.variables()) {
      if (!variable.changes() || !variable.spec.is_parameter()) continue;
      file_.add_histogram("weights/" + variable.name, {values + variable.offset, to_size(variable.size())});
      file_.add_histogram("gradients/" + variable.name, {gradients.data() + variable.offset, to_size(variable.size())});
    }
    if (run.batch.inputs.batch > 0) {
      run.learner.predictions().activations(run.batch.inputs.slice(0, 1),
                                            [&](const std::string& name, std::span<const float> output) {
                                              file_.add_histogram("activations/" + name, output);
                                            });
    }
    for (const auto& [name, picture] : task_pictures_()) add(name, picture);
  }

  void add(const std::string& tag, const Picture& picture) {
    file_.add_image(tag, picture.rgb.data(), picture.size.width, picture.size.height);
  }

  EventFile file_;
  std::FILE* warnings_;
  Pictures task_pictures_;
  StepMeans means_;
  std::map<std::string, StepMeans> named_means_;  // of each of several losses
  double seconds_ = 0, logged_at_ = 0, details_due_ = 0;
};

}  // namespace lockstep::detail
