// A whole run on a data set of videos: epochs of training, then the held-out score and the run's files.
#pragma once

#include "lockstep/data/loader.hpp"
#include "lockstep/runtime/weight_files.hpp"
#include "lockstep/train/evaluation.hpp"
#include "lockstep/train/progress.hpp"
#include "lockstep/train/run_folder.hpp"
#include "lockstep/train/session.hpp"

namespace lockstep {

struct FitOptions {
  Index epochs = 10;
  Index batch = 16;              ///< over all replicas and processes
  std::filesystem::path out{};   ///< gets model.safetensors and metrics.json; empty for no files
  Index max_steps = 0;           ///< if above 0, stop after so many
  Index test_windows = 5;        ///< clips from each held-out video
  Index frames = 16;             ///< of a clip, if the network leaves that `Dynamic`
  std::FILE* progress = stderr;  ///< null for silence
};

struct FitResult {
  Index steps = 0;
  double loss = 0;  ///< the last epoch's mean
  double seconds = 0;
  Evaluation held_out{};  ///< of no videos if there are none
};

namespace detail {

/// Feeds clips to a network that takes [frames][height][width][3] and gives one score for each class.
class VideoRun {
 public:
  VideoRun(Session& session, const Dims& input, const Videos& videos, const FitOptions& options)
      : session_(session), videos_(videos), options_(options), clip_(input) {
    if (clip_[0] == Dynamic) clip_[0] = options.frames;
    const Model& model = session.model;
    classes_ = model.build({model.classes, {&clip_, 1}}).output.shape.channels();
    if (classes_ < videos.class_count()) {
      throw Error("the data set has {} classes, but the network has only {}", videos.class_count(), classes_);
    }
    session.learner->agree("the data set", videos.fingerprint());
    session.learner->agree("the epochs, batch, steps, windows or frames",
                           fmt::format("{} {} {} {} {} {}", options.epochs, options.batch, options.max_steps,
                                       session.steps, options.test_windows, clip_[0]));
  }

  Evaluation evaluate(const VideoSet& set) {
    if (set.empty()) throw Error("there are no videos to evaluate");
    Loader loader(videos_, set, loader_options(/*training=*/false));
    VideoVotes votes(set, classes_);
    loader.start(0);
    while (const Batch* batch = loader.next()) {
      if (batch->size == 0) continue;
      const auto logits = session_.learner->predictions().predict_as<Tensor<float, Dynamic, Dynamic>>(inputs(*batch));
      for (Index clip = 0; clip < batch->size; ++clip) votes.add_clip(batch->videos.data()[clip], &logits(clip, 0));
    }
    session_.learner->sum_over_ranks(votes.totals());
    return votes.result();
  }

  FitResult fit() {
    if (videos_.train.empty()) throw Error("there are no videos to train on");
    if (options_.epochs < 1) throw Error("a run needs at least 1 epoch, not {}", options_.epochs);
    if (options_.test_windows < 1) throw Error("a run needs at least 1 test window, not {}", options_.test_windows);
    const bool writes = !options_.out.empty() && session_.learner->rank() == 0;
    std::optional<RunFolder> claim;
    if (writes) claim.emplace(options_.out);
    FitResult result = train();
    // The weights are saved first, so that an unreadable held-out video cannot lose them.
    Weights& weights = *session_.model.weights;
    if (writes) save_variables(options_.out / RunFolder::model, stored_variables(weights, weights.read()));
    if (!videos_.held_out().empty()) result.held_out = evaluate(videos_.held_out());
    if (writes) write_metrics(result);
    return result;
  }

 private:
  FitResult train() {
    Loader loader(videos_, videos_.train, loader_options(/*training=*/true));
    FitResult result{.steps = options_.epochs * loader.steps_per_epoch()};
    if (options_.max_steps > 0) result.steps = std::min(result.steps, options_.max_steps);
    const Index first = session_.steps, epochs = ceil_div(result.steps, loader.steps_per_epoch());
    const Schedule schedule =
        session_.schedule ? session_.schedule
                          : Schedule([&](Index step) { return CosineDecay{.steps = result.steps}(step - first); });

    Progress progress(session_.learner->rank() == 0 ? options_.progress : nullptr, epochs, result.steps);
    for (Index epoch = 0; epoch < epochs; ++epoch) {
      // Each result is read one step late, so that a GPU is never left waiting for the host.
      std::optional<std::pair<StepResult, Index>> last;
      const auto show_last = [&] {
        if (last) progress.add_step(last->second, last->first, last->first.accuracy(), loader.waited_seconds());
      };
      loader.start(ceil_div(first, loader.steps_per_epoch()) + epoch);  // a later call sees new clips
      for (const Batch* batch; session_.steps - first < result.steps && (batch = loader.next()) != nullptr;) {
        const StepResult step = session_.step(inputs(*batch), batch->labels.data(), {batch->size}, schedule,
                                              {batch->first, batch->total, session_.steps + 1 - first == result.steps});
        show_last();
        last.emplace(step, batch->total);
      }
      show_last();
      result.loss = progress.loss();
      progress.end_epoch();
    }
    result.seconds = progress.seconds();
    return result;
  }

  LoaderOptions loader_options(bool training) const {
    return {.frames = clip_[0],
            .height = clip_[1],
            .width = clip_[2],
            .batch = options_.batch,
            .seed = session_.seed,
            .training = training,
            .windows = training ? 1 : options_.test_windows,
            .rank = session_.learner->rank(),
            .ranks = session_.learner->ranks()};
  }

  Inputs inputs(const Batch& batch) const {
    Inputs result;
    result.add(batch.pixels.data(), clip_.with_front(batch.size), batch.normalisation);
    return result;
  }

  void write_metrics(const FitResult& result) const {
    nlohmann::json metrics{{"steps", result.steps},
                           {"loss", result.loss},
                           {"seconds", result.seconds},
                           {"classes", videos_.class_names},
                           {"held_out_videos", result.held_out.videos}};
    if (result.held_out.videos > 0) {
      metrics["accuracy"] = result.held_out.accuracy;
      metrics["clip_accuracy"] = result.held_out.clip_accuracy;
    }
    write_atomically(options_.out / "metrics.json", [&](std::ostream& out) {
      out << metrics.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    });
  }

  Session& session_;
  const Videos& videos_;
  const FitOptions& options_;
  Dims clip_;
  Index classes_;
};

}  // namespace detail
}  // namespace lockstep
