// Scores a classifier on videos, each by the mean probabilities of its clips.
#pragma once

#include "lockstep/data/videos.hpp"
#include "lockstep/infer/probabilities.hpp"
#include "lockstep/run/evaluation.hpp"

namespace lockstep::detail {

class VideoVotes {
 public:
  /// `class_names` has a name for each of the network's outputs.
  VideoVotes(const VideoSet& set, std::vector<std::string> class_names)
      : set_(set), names_(std::move(class_names)), totals_(count_kinds + to_size(set.size())), votes_(names_.size()) {}

  /// A video's clips must come one after the other, and all in one process.
  void add_clip(Index video, const float* logits) {
    if (video != video_) close_video();
    video_ = video;
    const std::vector<double> clip = probabilities({logits, names_.size()}, set_.name(video));
    for (std::size_t k = 0; k < clip.size(); ++k) votes_[k] += clip[k];
    const Index place = place_of(set_.label(video), clip);
    totals_[clips] += 1;
    totals_[clips_first] += place == 0 ? 1 : 0;
    totals_[clips_in_five] += place < 5 ? 1 : 0;
  }

  /// All that has been counted. The totals of several processes add up.
  std::span<double> totals() {
    close_video();
    return totals_;
  }

  Evaluation result() {
    close_video();
    ConfusionMatrix confusion(names_);
    for (Index video = 0; video < set_.size(); ++video)
      confusion.add(set_.label(video), std::llround(predicted(video)));
    const double accuracy = confusion.accuracy();
    return {set_.size(),
            accuracy,
            {{"top5_accuracy", totals_[videos_in_five] / static_cast<double>(set_.size())},
             {"clip_accuracy", totals_[clips_first] / totals_[clips]},
             {"clip_top5_accuracy", totals_[clips_in_five] / totals_[clips]}},
            std::move(confusion)};
  }

 private:
  enum Count : std::size_t { clips, clips_first, clips_in_five, videos_in_five, count_kinds };
  static constexpr Index no_video = -1;

  double& predicted(Index video) { return totals_[count_kinds + to_size(video)]; }

  void close_video() {
    if (video_ == no_video) return;
    predicted(video_) = static_cast<double>(std::ranges::max_element(votes_) - votes_.begin());
    totals_[videos_in_five] += place_of(set_.label(video_), votes_) < 5 ? 1 : 0;
    std::ranges::fill(votes_, 0);
    video_ = no_video;
  }

  /// How many classes come before `label`. Of equal ones the lowest comes first.
  static Index place_of(int label, std::span<const double> votes) {
    const auto own = votes.begin() + label;
    return std::count_if(votes.begin(), own, [&](double vote) { return vote >= *own; }) +
           std::count_if(own, votes.end(), [&](double vote) { return vote > *own; });
  }

  const VideoSet& set_;
  std::vector<std::string> names_;
  std::vector<double> totals_;  // each `Count`, then each video's predicted class
  Index video_ = no_video;
  std::vector<double> votes_;  // that video's summed probabilities
};

}  // namespace lockstep::detail
