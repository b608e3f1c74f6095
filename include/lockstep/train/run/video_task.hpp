// Feeds clips to a network that takes [frames][height][width][3] and gives one score for each class.
#pragma once

#include "lockstep/data/digits.hpp"
#include "lockstep/data/loader.hpp"
#include "lockstep/train/clip_settings.hpp"
#include "lockstep/train/fit.hpp"
#include "lockstep/train/loaded_task.hpp"
#include "lockstep/train/run/video_votes.hpp"

namespace lockstep::detail {

class VideoTask final : public LoadedTask<Videos, Loader> {
 public:
  VideoTask(const Videos& videos, const Dims& input, const FitOptions& options)
      : LoadedTask(videos, input), windows_(options.test_windows) {
    if (sample_[0] == Dynamic) sample_[0] = options.frames;
  }

  TaskDescription prepare(const TaskSetup& setup) override {
    if (windows_ < 1) throw Error("a run needs at least 1 test window, not {}", windows_);
    const Index steps = set_up(setup);
    Settings settings = ClipSettings{names_, data_.options, sample_[0], size()}.stored();
    settings["test_windows"] = static_cast<double>(windows_);
    return {data_.fingerprint(), settings, steps};
  }

  TaskBatch next() override { return next_with(&Batch::labels); }

  Evaluation evaluate(HeldOut set, Learner& learner) override {
    return score(set == HeldOut::test ? data_.test : data_.validation, learner);
  }

  Evaluation score(const VideoSet& set, Learner& learner) const {
    if (set.empty()) return {};
    LoaderOptions options = loading_;
    options.training = false;
    options.windows = windows_;
    Loader loader(data_, set, options);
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
    const PictureSize size = this->size();
    const Index rows = std::min<Index>(batch_->size, 4), columns = std::min<Index>(sample_[0], 6);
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
        const PictureView frame{
            batch_->pixels.data() + (row * sample_[0] + column * sample_[0] / columns) * size.bytes(), size};
        for (Index y = 0; y < size.height; ++y) {
          std::copy_n(frame.row(y), size.row_bytes(), sheet.row(top + y) + 3 * (2 * margin + column * size.width));
        }
      }
    }
    return {{"class, prediction and augmented clip", sheet}};
  }

 private:
  Index windows_;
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
