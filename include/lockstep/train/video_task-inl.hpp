// Feeds clips to a network that takes [frames][height][width][3] and gives one score for each class.
#pragma once

#include "lockstep/media/digits.hpp"
#include "lockstep/train/clip_task.hpp"
#include "lockstep/train/video_votes.hpp"

namespace lockstep::detail {

class VideoTask final : public ClipTask {
 public:
  VideoTask(const Videos& videos, const Dims& input, const FitOptions& options)
      : ClipTask(videos, input, options.frames, options.test_windows) {}

  TaskBatch next() override { return next_with(&Batch::labels); }

  Evaluation evaluate(HeldOut set, Learner& learner) override { return score(held_out_set(data_, set), learner); }

  /// Each process takes whole videos, so that none has to keep or send every video's probabilities.
  Evaluation score(const VideoSet& set, Learner& learner) const {
    if (set.empty()) return {};
    const Index first = share_start(set.size(), loading_.rank, loading_.ranks);
    VideoSet own;
    for (Index i = first; i < share_start(set.size(), loading_.rank + 1, loading_.ranks); ++i)
      own.add(set.video(i), set.label(i));
    LoaderOptions options = loading_;
    options.batch = ceil_div(loading_.batch, loading_.ranks);
    options.rank = 0;
    options.ranks = 1;
    options.training = false;
    options.windows = windows_;
    VideoVotes votes(set, names_);
    Loader loader(data_, own, options);
    loader.start(0);
    while (const Batch* batch = loader.next()) {
      const std::vector<float> scores = predict(learner.predictions(), inputs(*batch));
      for (std::size_t clip = 0; const Index video : batch->videos)
        votes.add_clip(first + video, row_of(scores, clip++).data());
    }
    learner.sum_over_ranks(votes.totals());
    return votes.result();
  }

  /// A row for each of a few clips: its class, the predicted class on green or red, and some of its frames.
  std::map<std::string, Picture> pictures(Predictions& predictions) override {
    if (batch_->size == 0) return {};
    constexpr Index margin = 48;
    const PictureSize whole = this->size(), size = thumbnail_size(whole);
    const Index rows = std::min<Index>(batch_->size, 4), columns = std::min<Index>(sample_[0], 6);
    const std::vector<float> logits = predict(predictions, inputs(*batch_).slice(0, rows));
    Picture sheet{PictureSize::checked(2 * margin + columns * size.width, rows * size.height)};
    for (Index row = 0; row < rows; ++row) {
      const std::span<const float> scores = row_of(logits, to_size(row));
      const Index truth = batch_->labels.data()[row], predicted = std::ranges::max_element(scores) - scores.begin();
      const Index top = row * size.height, middle = top + size.height / 2;
      draw_box(sheet, margin, top, margin, size.height - 1, predicted == truth ? Rgb{0, 120, 60} : Rgb{190, 30, 30});
      draw_number(sheet, truth, margin / 2, middle, 3, {255, 255, 255});
      draw_number(sheet, predicted, margin * 3 / 2, middle, 3, {255, 255, 255});
      for (Index column = 0; column < columns; ++column) {
        const Index frame = row * sample_[0] + column * sample_[0] / columns;
        const PictureView picture{batch_->pixels.data() + frame * whole.bytes(), whole};
        sheet.paste(size == whole ? picture : resize(picture, size).view(), 2 * margin + column * size.width, top);
      }
    }
    return {{"class, prediction and augmented clip", sheet}};
  }

 private:
  static PictureSize thumbnail_size(PictureSize size) {
    constexpr Index longest_side = 320;
    const Index longest = std::max<Index>({size.width, size.height, longest_side});
    return PictureSize::checked(ceil_div(size.width * longest_side, longest),
                                ceil_div(size.height * longest_side, longest));
  }
};

LOCKSTEP_COMPILED FitResult Session::fit(const Videos& videos, const Dims& input, const FitOptions& options) {
  VideoTask task(videos, input, options);
  return fit(task, options);
}

LOCKSTEP_COMPILED Evaluation Session::evaluate(const Videos& videos, const VideoSet& set, const Dims& input,
                                               const FitOptions& options) {
  if (set.empty()) throw Error("there are no videos to evaluate");
  VideoTask task(videos, input, options);
  prepare(task, options, /*trains=*/false);
  return task.score(set, *learner);
}

}  // namespace lockstep::detail
