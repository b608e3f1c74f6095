// Scores a classifier on videos, each by the mean probabilities of its clips.
#pragma once

#include "lockstep/data/videos.hpp"
#include "lockstep/train/evaluation.hpp"
#include "lockstep/train/probabilities.hpp"

namespace lockstep::detail {

class VideoVotes {
 public:
  /// `class_names` has a name for each of the network's outputs.
  VideoVotes(const VideoSet& set, std::vector<std::string> class_names)
      : set_(set), names_(std::move(class_names)), votes_(to_size(set.size()) * names_.size() + 3) {}

  void add_clip(Index video, const float* logits) {
    const std::vector<double> clip = probabilities({logits, names_.size()}, set_.name(video));
    for (std::size_t k = 0; k < clip.size(); ++k) votes_of(video)[k] += clip[k];
    const Index place = place_of(set_.label(video), clip);
    votes_.end()[clips] += 1;
    votes_.end()[clips_first] += place == 0 ? 1 : 0;
    votes_.end()[clips_in_five] += place < 5 ? 1 : 0;
  }

  /// All that has been counted. The totals of several processes add up.
  std::span<double> totals() { return votes_; }

  Evaluation result() {
    ConfusionMatrix confusion(names_);
    double in_five = 0;
    for (Index video = 0; video < set_.size(); ++video) {
      const std::span<const double> votes = votes_of(video);
      confusion.add(set_.label(video), std::ranges::max_element(votes) - votes.begin());
      in_five += place_of(set_.label(video), votes) < 5 ? 1 : 0;
    }
    return {set_.size(),
            confusion.accuracy(),
            {{"top5_accuracy", in_five / static_cast<double>(set_.size())},
             {"clip_accuracy", votes_.end()[clips_first] / votes_.end()[clips]},
             {"clip_top5_accuracy", votes_.end()[clips_in_five] / votes_.end()[clips]}},
            confusion};
  }

 private:
  enum FromEnd { clips = -3, clips_first, clips_in_five };

  std::span<double> votes_of(Index video) { return totals().subspan(to_size(video) * names_.size(), names_.size()); }

  /// How many classes come before `label`. Of equal ones the lowest comes first.
  static Index place_of(int label, std::span<const double> votes) {
    const auto own = votes.begin() + label;
    return std::count_if(votes.begin(), own, [&](double vote) { return vote >= *own; }) +
           std::count_if(own, votes.end(), [&](double vote) { return vote > *own; });
  }

  const VideoSet& set_;
  std::vector<std::string> names_;
  std::vector<double> votes_;  // [video][class], then three counts
};

}  // namespace lockstep::detail
