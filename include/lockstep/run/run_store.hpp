// Keeps a run in its folder: opens it, and writes and finds its checkpoints.
#pragma once

#include "lockstep/run/callback.hpp"
#include "lockstep/run/continuation.hpp"
#include "lockstep/run/result_files.hpp"
#include "lockstep/run/session-inl.hpp"
#include "lockstep/run/stopwatch.hpp"

namespace lockstep::detail {

/// What a checkpoint of a run notes beside the trainer's state.
struct RunNotes {
  StepMeans epoch{};
  double seconds = 0;
  double validation_accuracy = -1;  ///< in the best checkpoint

  void for_each(auto visit) {
    visit("epoch_samples", epoch.samples);
    visit("epoch_loss", epoch.loss);
    visit("epoch_regularisation", epoch.regularisation);
    visit("epoch_accuracy", epoch.accuracy);
    visit("seconds", seconds);
    visit("validation_accuracy", validation_accuracy);
  }
};

class RunStore {
 public:
  RunStore(Session& session, const FitOptions& options)
      : folder(options.out), session_(session), options_(options.checkpoints) {}

  const RunFolder folder;
  std::vector<std::string> damaged;
  std::vector<std::string> notices;  ///< what the user should be told; whoever tells them clears this
  Json skip_log;                     ///< as in run.json
  double best_accuracy = -1;
  Index best_step = 0;

  /// The newest whole checkpoint, if there is one; `span` then starts where its run did. A folder that is refused is
  /// left as it was.
  std::optional<Checkpoint> open(RunSpan& span, const TaskDescription& data, const FitOptions& options) {
    const bool resumes = folder.holds_weights();
    if (resumes && !RunFolder::holds(folder.description))
      folder.refuse("holds a trained model already, and no run.json");
    refuse_foreign_files(folder);
    std::optional<Checkpoint> newest;
    RunRecord record;
    std::vector<std::string> changes;
    if (resumes) {
      read_json(folder.description, [&](const Json& then) {
        record = RunRecord::resume(folder, then, session_, data, options);
        newest = find_newest(record.span);
        changes = record.samples.note_changes(newest ? newest->steps - record.span.first_step : 0);
      });
    } else {
      record = RunRecord::begin(session_, data, options);
      changes = record.samples.note_changes(0);
    }
    span = record.span;
    first_step_ = span.first_step;
    saved_step_ = newest ? newest->steps : first_step_;
    folder.tidy();
    // Results that the new run.json would not describe leave before it comes.
    const bool is_finished = saved_step_ - first_step_ == span.steps && has_whole_model(folder);
    if (!is_finished || !record.same_length_and_format || !changes.empty()) set_results_aside();
    if (!resumes) ::unlink(folder.description.c_str());  // of a start that saved nothing, perhaps on other samples
    write_record(record);
    if (resumes) notices.insert(notices.end(), changes.begin(), changes.end());
    if (const auto best = RunFolder::holds(folder.best) ? read(folder.best) : std::nullopt) {
      best_accuracy = notes_of(*best).validation_accuracy;
      best_step = best->steps - first_step_;
    }
    for (const std::string& cause : damaged) notices.push_back(cause + "; it is set aside");
    for (const auto& path : unreadable_) std::rename(path.c_str(), (path.string() + ".damaged").c_str());
    return newest;
  }

  static RunNotes notes_of(const Checkpoint& checkpoint) {
    RunNotes notes;
    notes.for_each([&](const char* key, double& number) {
      if (checkpoint.notes.contains(key)) number = checkpoint.notes.at(key);
    });
    return notes;
  }

  bool checkpoint_is_due() const {
    const auto period = [&](Index step) { return (step - first_step_) / options_.every_steps; };
    if (options_.every_steps > 0 && period(session_.steps) > period(saved_step_)) return true;
    if (options_.every_seconds > 0) return since_save_.seconds() >= options_.every_seconds;
    return options_.every_steps == 0 && since_save_.seconds() >= std::max(30.0, 100 * save_seconds_);
  }

  /// Older ones are removed only once the new one is whole.
  void save(const RunNotes& notes) {
    if (options_.keep == 0 || session_.steps == saved_step_) return;
    const Stopwatch watch;
    write(folder.checkpoint(session_.steps - first_step_), notes);
    for (int newer = 0; const auto& path : folder.step_checkpoints()) {
      if (newer++ >= options_.keep) ::unlink(path.c_str());
    }
    saved_step_ = session_.steps;
    save_seconds_ = watch.seconds();
    since_save_ = {};
  }

  void save_if_best(RunNotes notes, double accuracy) {
    if (!(accuracy > best_accuracy)) return;
    notes.validation_accuracy = best_accuracy = accuracy;
    best_step = session_.steps - first_step_;
    if (options_.keep > 0) write(folder.best, notes);
  }

  void set_results_aside() {
    const std::filesystem::path earlier = detail::set_results_aside(folder);
    if (!earlier.empty()) notices.push_back("the earlier results are now in " + earlier.string());
  }

 private:
  void write_record(RunRecord& record) {
    write_samples(folder.samples, record.samples.samples);
    record.description["skipped"] = skip_log = record.samples.skip_log;
    write_json(folder.description, record.description);
  }

  std::optional<Checkpoint> find_newest(const RunSpan& span) {
    for (const auto& path : folder.step_checkpoints()) {
      std::optional<Checkpoint> found = read(path);
      if (!found) continue;
      if (found->steps < span.first_step || found->seed != session_.seed)
        folder.refuse("holds a checkpoint of another run");
      if (const Index done = found->steps - span.first_step; done > span.steps) {
        folder.refuse(fmt::format("holds a run of {} steps, more than the {} asked for", done, span.steps));
      }
      return found;
    }
    if (!damaged.empty()) folder.refuse(fmt::format("has no whole checkpoint ({})", damaged.front()));
    if (RunFolder::holds(folder.model)) folder.refuse("holds a trained model already, and no checkpoint to go on from");
    if (session_.steps != span.first_step) folder.refuse("holds a run that began at another step");
    return {};
  }

  std::optional<Checkpoint> read(const std::filesystem::path& path) {
    Checkpoint checkpoint = checkpoint_of(session_, nullptr);
    try {
      checkpoint.load(path, *session_.model.weights);
      return checkpoint;
    } catch (const Error& error) {
      damaged.emplace_back(error.what());
      unreadable_.push_back(path);
      return {};
    }
  }

  void write(const std::filesystem::path& path, RunNotes notes) {
    session_.learner->finish();
    Checkpoint checkpoint = checkpoint_of(session_, finite_weights(session_));
    notes.for_each([&](const char* key, double number) { checkpoint.notes[key] = number; });
    folder.check_in_place();
    RunFolder::make(folder.checkpoints);
    checkpoint.save(path, *session_.model.weights);
  }

  Session& session_;
  CheckpointOptions options_;
  Index first_step_ = 0, saved_step_ = 0;  // as the session counts
  Stopwatch since_save_;
  double save_seconds_ = 0;
  std::vector<std::filesystem::path> unreadable_;
};

}  // namespace lockstep::detail
