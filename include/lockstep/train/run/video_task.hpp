// Feeds clips to a network that takes [frames][height][width][3] and gives one score for each class.
#pragma once

#include "lockstep/data/digits.hpp"
#include "lockstep/data/loader.hpp"
#include "lockstep/train/clip_settings.hpp"
#include "lockstep/train/run/video_votes.hpp"
#include "lockstep/train/task.hpp"

namespace lockstep::detail {

class VideoTask final : public Task {
 public:
  VideoTask(const Videos& videos, const Dims& input, const FitOptions& options)
      : videos_(videos), clip_(input), windows_(options.test_windows) {
    if (clip_[0] == Dynamic) clip_[0] = options.frames;
  }

  TaskDescription prepare(const TaskSetup& setup) override {
    if (windows_ < 1) throw Error("a run needs at least 1 test window, not {}", windows_);
    const Index classes = setup.model.graph({&clip_, 1}).output.shape.channels();
    if (classes < videos_.class_count()) {
      throw Error("the data set has {} classes, but the network has only {}", videos_.class_count(), classes);
    }
    names_ = videos_.class_names;
    while (std::ssize(names_) < classes) names_.push_back(fmt::format("unused output {}", names_.size()));
    loading_ = {.frames = clip_[0],
                .height = clip_[1],
                .width = clip_[2],
                .batch = setup.batch,
                .seed = setup.seed,
                .rank = setup.rank,
                .ranks = setup.ranks};
    loader_.reset();
    Settings settings = ClipSettings{names_, videos_.options, clip_[0], frame_size()}.stored();
    settings["test_windows"] = static_cast<double>(windows_);
    return {videos_.fingerprint(), settings, ceil_div(videos_.train.size(), setup.batch)};
  }

  void start(Index epoch, Index step) override {
    if (!loader_) loader_ = std::make_unique<Loader>(videos_, videos_.train, loading_);
    loader_->start(epoch, step);
  }

  TaskBatch next() override {
    batch_ = loader_->next();
    return {inputs(*batch_), batch_->labels.data(), {batch_->size}, {batch_->first, batch_->total}};
  }

  Evaluation evaluate(HeldOut set, Learner& learner) override {
    return score(set == HeldOut::test ? videos_.test : videos_.validation, learner);
  }

  Evaluation score(const VideoSet& set, Learner& learner) const {
    if (set.empty()) return {};
    LoaderOptions options = loading_;
    options.training = false;
    options.windows = windows_;
    Loader loader(videos_, set, options);
    VideoVotes votes(set, names_);
    loader.start(0);
    while (const Batch* batch = loader.next()) {
      if (batch->size == 0) continue;
      const auto logits = learner.predictions().predict_as<Tensor<float, Dynamic, Dynamic>>(inputs(*batch));
      for (Index clip = 0; clip < batch->size; ++clip) votes.add_clip(batch->videos.data()[clip], &logits(clip, 0));
    }
    learner.sum_over_ranks(votes.totals());
    return votes.result();
  }

  /// A row for each of a few clips: its class, the predicted class on green or red, and some of its frames.
  std::map<std::string, Picture> pictures(Predictions& predictions) override {
    if (batch_->size == 0) return {};
    constexpr Index margin = 48;
    const PictureSize size = frame_size();
    const Index rows = std::min<Index>(batch_->size, 4), columns = std::min<Index>(clip_[0], 6);
    const auto logits = predictions.predict_as<Tensor<float, Dynamic, Dynamic>>(inputs(*batch_).slice(0, rows));
    Picture sheet{PictureSize::checked(2 * margin + columns * size.width, rows * size.height)};
    for (Index row = 0; row < rows; ++row) {
      const float* scores = &logits(row, 0);
      const Index truth = batch_->labels.data()[row],
                  predicted = std::max_element(scores, scores + names_.size()) - scores;
      const Index top = row * size.height, middle = top + size.height / 2;
      draw_box(sheet, margin, top, margin, size.height - 1, predicted == truth ? Rgb{0, 120, 60} : Rgb{190, 30, 30});
      draw_number(sheet, truth, margin / 2, middle, 3, {255, 255, 255});
      draw_number(sheet, predicted, margin * 3 / 2, middle, 3, {255, 255, 255});
      for (Index column = 0; column < columns; ++column) {
        const PictureView frame{batch_->pixels.data() + (row * clip_[0] + column * clip_[0] / columns) * size.bytes(),
                                size};
        for (Index y = 0; y < size.height; ++y) {
          std::copy_n(frame.row(y), size.row_bytes(), sheet.row(top + y) + 3 * (2 * margin + column * size.width));
        }
      }
    }
    return {{"class, prediction and augmented clip", sheet}};
  }

 private:
  PictureSize frame_size() const { return PictureSize::checked(clip_[2], clip_[1]); }

  Inputs inputs(const Batch& batch) const {
    Inputs result;
    result.add(batch.pixels.data(), clip_.with_front(batch.size), batch.normalisation);
    return result;
  }

  const Videos& videos_;
  Dims clip_;
  Index windows_;
  std::vector<std::string> names_;
  LoaderOptions loading_;
  std::unique_ptr<Loader> loader_;
  const Batch* batch_ = nullptr;
};

LOCKSTEP_COMPILED FitResult Session::fit(const Videos& videos, const Dims& input, const FitOptions& options) {
  VideoTask task(videos, input, options);
  return fit(task, options);
}

LOCKSTEP_COMPILED Evaluation Session::evaluate(const Videos& videos, const VideoSet& set, const Dims& input,
                                               const FitOptions& options) {
  if (set.empty()) throw Error("there are no videos to evaluate");
  VideoTask task(videos, input, options);
  prepare(task, options);
  return task.score(set, *learner);
}

}  // namespace lockstep::detail
