// Scores a classifier on videos, each by the mean probabilities of its clips.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "lockstep/data/videos.hpp"

namespace lockstep {

struct Evaluation {
  Index videos = 0;
  double accuracy = 0;  ///< the fraction of videos
  double clip_accuracy = 0;
};

class VideoVotes {
 public:
  VideoVotes(const VideoSet& set, Index classes)
      : set_(set), classes_(classes), votes_(static_cast<std::size_t>(set.size() * classes + 2)) {}

  void add_clip(Index video, const float* logits) {
    const float* top = std::max_element(logits, logits + classes_);
    double total = 0;
    for (Index k = 0; k < classes_; ++k) total += std::exp(logits[k] - *top);
    if (!std::isfinite(total)) throw Error("{}: the network's output is not finite", set_.name(video));
    for (Index k = 0; k < classes_; ++k) votes_.data()[video * classes_ + k] += std::exp(logits[k] - *top) / total;
    votes_.end()[clips] += 1;
    votes_.end()[correct_clips] += top - logits == set_.label(video) ? 1 : 0;
  }

  /// All that has been counted. The totals of several processes add up.
  std::span<double> totals() { return votes_; }

  Evaluation result() const {
    double correct = 0;
    for (Index video = 0; video < set_.size(); ++video) {
      const double* votes = votes_.data() + video * classes_;
      correct += std::max_element(votes, votes + classes_) - votes == set_.label(video) ? 1 : 0;
    }
    return {set_.size(), correct / static_cast<double>(set_.size()), votes_.end()[correct_clips] / votes_.end()[clips]};
  }

 private:
  enum FromEnd { clips = -2, correct_clips = -1 };

  const VideoSet& set_;
  Index classes_;
  std::vector<double> votes_;  // [video][class], then two counts
};

}  // namespace lockstep
