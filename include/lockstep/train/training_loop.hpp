// One call of `fit`: resumes if it can, trains, then scores the held-out set. Every process of a job runs it, and the
// first one alone has the folder and the callbacks.
#pragma once

#include "lockstep/run/progress.hpp"
#include "lockstep/run/requests.hpp"
#include "lockstep/run/results.hpp"
#include "lockstep/run/tensorboard.hpp"
#include "lockstep/train/task.hpp"

namespace lockstep::detail {

class TrainingLoop {
 public:
  TrainingLoop(Session& session, Task& task, const TaskDescription& data, const FitOptions& options)
      : session_(session), options_(options), state_{session.model, learner_, task, data.steps_per_epoch} {
    span_ = RunSpan::of(session.steps, data.steps_per_epoch, options);
    std::optional<Checkpoint> checkpoint;
    learner_.in_first_process([&] {
      if (options.out.empty()) return;
      store_ = std::make_unique<RunStore>(session, options);
      checkpoint = store_->open(span_, data, options);
    });
    if (learner_.from_first(checkpoint.has_value()))
      resume(checkpoint ? std::move(*checkpoint) : checkpoint_of(session, nullptr));
    if (const auto normalisation = find_normalisation(data.settings))
      session.model.weights->set_normalisation(normalisation);
    learner_.synchronise_weights();
    has_own_callbacks_ = learner_.from_first(!options.callbacks.empty());
    rates_ = schedule_of(session, span_);
    state_.steps = span_.steps;
    state_.step = done();
    if (learner_.rank() == 0) start_callbacks();
  }

  FitResult fit() {
    const bool was_finished = done() == state_.steps;
    while (done() < state_.steps && !requests_.stop && !requests_.finish) train_epoch();
    const bool stopped = requests_.stop && !requests_.finish && done() < state_.steps;
    FitResult result{done(), state_.epoch.loss, notes().seconds, {}, stopped};
    if (store_) result.damaged = store_->damaged;
    // The weights are saved first, so that an unreadable held-out sample cannot lose them.
    learner_.in_first_process([&] {
      if (!store_) return;
      store_->folder.check_in_place();
      store_->save(notes());
    });
    if (stopped) return result;
    state_.steps = done();
    learner_.synchronise_weights();
    learner_.hold_average(true);
    learner_.in_first_process([&] {
      if (store_) save_model(was_finished);
    });
    result.held_out = evaluate(HeldOut::test);
    if (result.held_out.samples == 0) result.held_out = validation_ ? *validation_ : evaluate(HeldOut::validation);
    learner_.hold_average(false);
    learner_.in_first_process([&] {
      if (store_) write_results(*store_, result);
    });
    return result;
  }

 private:
  Index done() const { return session_.steps - span_.first_step; }
  RunNotes notes() const { return {state_.epoch, earlier_seconds_ + watch_.seconds()}; }

  void resume(Checkpoint checkpoint) {
    const RunNotes notes = learner_.from_first(RunStore::notes_of(checkpoint));
    state_.epoch = notes.epoch;
    earlier_seconds_ = notes.seconds;
    span_ = learner_.from_first(span_);
    checkpoint.steps = learner_.from_first(checkpoint.steps);
    checkpoint.optimizer.counters = learner_.from_first(checkpoint.optimizer.counters);
    learner_.broadcast(std::span(checkpoint.optimizer.slots));
    restore(session_, checkpoint);
  }

  /// A run that had finished before this call keeps its files.
  void save_model(bool was_finished) {
    if (!was_finished) store_->set_results_aside();  // whatever has taken their names while the run trained
    show_notices();
    if (RunFolder::holds(store_->folder.model)) return;
    finite_weights(session_);
    save_weights(store_->folder.model, *session_.model.weights);
  }

  void show_notices() {
    for (const std::string& notice : std::exchange(store_->notices, {})) {
      if (options_.progress) std::fprintf(options_.progress, "%s\n", printable(notice).c_str());
    }
  }

  void start_callbacks() {
    if (options_.progress) callbacks_.push_back(&progress_.emplace(options_.progress));
    if (store_ && options_.tensorboard) {
      const auto pictures = [this] { return state_.task.pictures(learner_.predictions()); };
      callbacks_.push_back(&tensorboard_.emplace(options_.out, done(), options_.progress, pictures));
    }
    callbacks_.insert(callbacks_.end(), options_.callbacks.begin(), options_.callbacks.end());
    if (store_) show_notices();
    watch_ = {};
    tell(&Callback::on_start);
  }

  void tell(auto event, const auto&... details) {
    state_.seconds = watch_.seconds();
    for (Callback* callback : callbacks_) (callback->*event)(state_, details...);
  }

  /// Trains to the end of the present epoch. Gradients that are being accumulated are applied at its last step, so that
  /// validation sees them.
  void train_epoch() {
    const Index length = state_.steps_per_epoch, epoch = done() / length;
    const Index end = std::min(state_.steps, (epoch + 1) * length);
    if (done() % length == 0) state_.epoch = {};
    validation_.reset();
    state_.task.start(ceil_div(span_.first_step, length) + epoch, done() % length);  // a later run sees new batches
    for (step(end); done() < end; step(end)) {
      if (learner_.steps_left_in_period() > 0) continue;
      if (requests_.poll(learner_, state_, options_.stop)) return report();
      checkpoint_if_due();
    }
    report();
    tell(&Callback::on_epoch);
    if (store_) store_->folder.check_in_place();
    validation_ = evaluate_average();
    if (store_ && validation_->samples > 0) store_->save_if_best(notes(), validation_->accuracy);
    checkpoint_if_due();
    requests_.gather(learner_, state_, options_.stop);
  }

  /// Each result is read one step late, so that a GPU is never left waiting for the host.
  void step(Index end) {
    const Stopwatch waiting;
    TaskBatch& batch = state_.batch = state_.task.next();
    state_.waited_seconds += waiting.seconds();
    batch.share.ends_run = done() + 1 == end;
    StepSummary summary{.samples = std::max(batch.share.total, batch.inputs.batch),
                        .learning_rate = learner_.learning_rate() * rates_(session_.steps)};
    StepRequest request{.inputs = batch.inputs, .share = batch.share};
    if (batch.target_dims.rank() > 0) request.add({batch.targets, batch.target_dims});
    for (const Targets& more : batch.more_targets) request.add(more);
    // Only the first process calls the callbacks, so the others must ask whether one has set the weights.
    if (has_own_callbacks_ && learner_.ranks() > 1) learner_.synchronise_weights();
    const StepResult result = session_.step(request, rates_);
    summary.seconds = waiting.seconds();
    report();
    unread_.emplace(result, summary);
  }

  void report() {
    if (!unread_) return;
    auto [result, summary] = *unread_;
    unread_.reset();
    const Stopwatch waiting;
    summary.loss = result;
    summary.seconds += waiting.seconds();
    summary.regularisation = result.regularisation();
    summary.accuracy = result.accuracy();
    summary.losses = result.losses();
    state_.epoch.add(summary);
    ++state_.step;
    tell(&Callback::on_step, summary);
  }

  void checkpoint_if_due() {
    if (!store_ || !(state_.wants_checkpoint || store_->checkpoint_is_due())) return;
    report();
    state_.wants_checkpoint = false;
    store_->save(notes());
  }

  Evaluation evaluate_average() {
    learner_.synchronise_weights();
    learner_.hold_average(true);
    Evaluation scores = evaluate(HeldOut::validation);
    learner_.hold_average(false);
    return scores;
  }

  Evaluation evaluate(HeldOut set) {
    Evaluation scores = state_.task.evaluate(set, learner_);
    if (scores.samples > 0) tell(&Callback::on_evaluation, set, scores);
    return scores;
  }

  Session& session_;
  Learner& learner_ = *session_.learner;
  const FitOptions& options_;
  RunState state_;
  RunSpan span_;
  Schedule rates_;
  Requests requests_;
  std::unique_ptr<RunStore> store_;
  std::optional<Progress> progress_;
  std::optional<TensorBoard> tensorboard_;
  std::vector<Callback*> callbacks_;
  std::optional<std::pair<StepResult, StepSummary>> unread_;
  std::optional<Evaluation> validation_;  // of the present weights
  Stopwatch watch_;
  double earlier_seconds_ = 0;
  bool has_own_callbacks_ = false;
};

}  // namespace lockstep::detail
