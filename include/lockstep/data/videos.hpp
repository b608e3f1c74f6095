// A data set of labelled videos.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/core/digest.hpp"
#include "lockstep/data/frame_cache.hpp"
#include "lockstep/data/subset.hpp"
#include "lockstep/data/video_summary.hpp"
#include "lockstep/media/video_options.hpp"
#include "lockstep/media/video_source.hpp"

namespace lockstep {

/// A list of videos, each with a class number. Copies share the videos.
class VideoSet {
 public:
  /// `frame_labels` has a class, or `unlabelled`, for every frame. Without them each frame has the video's class.
  void add(std::shared_ptr<const VideoSource> video, int label, std::vector<int> frame_labels = {}) {
    const Index frames = video->info().timeline.frames();
    if (!frame_labels.empty() && std::ssize(frame_labels) != frames) {
      throw Error("{}: it has {} frames, but {} frame labels", video->info().name, frames, frame_labels.size());
    }
    items_.push_back({std::move(video), label, std::move(frame_labels)});
  }

  Index size() const { return std::ssize(items_); }
  bool empty() const { return items_.empty(); }
  int label(Index i) const { return items_[detail::to_size(i)].label; }
  int label(Index i, Index frame) const {
    return frame_labels(i).empty() ? label(i) : frame_labels(i)[detail::to_size(frame)];
  }
  const std::vector<int>& frame_labels(Index i) const { return items_[detail::to_size(i)].frame_labels; }
  const std::string& name(Index i) const { return video(i)->info().name; }
  const std::shared_ptr<const VideoSource>& video(Index i) const { return items_[detail::to_size(i)].video; }

 private:
  struct Item {
    std::shared_ptr<const VideoSource> video;
    int label;
    std::vector<int> frame_labels;
  };
  std::vector<Item> items_;
};

/// What `open_videos` gives. For videos of your own: `Videos videos{.class_names = ..., .options = ...}`, then `add`.
struct Videos {
  VideoSet train{}, validation{}, test{};
  std::vector<std::string> class_names;
  VideoOptions options;
  std::vector<SkippedVideo> skipped{};
  std::string split_source{};           ///< where the sets came from, in words
  std::vector<std::string> left_out{};  ///< a line for each kind of thing that the layout puts in no set
  std::shared_ptr<FrameCache> cache = std::make_shared<FrameCache>(options.cache);

  int class_count() const { return static_cast<int>(class_names.size()); }

  /// The test set, or the validation set if there is no test set.
  const VideoSet& held_out() const { return test.empty() ? validation : test; }

  /// The first line is like `6 classes: 216 training, 0 validation and 84 test videos`. The others give each class's
  /// counts, where the split came from and what was left out. With a clip's `frames`, also how much of it is padding.
  std::string summary(Index frames = 0) const { return detail::summarise_videos(*this, frames); }

  /// Equal for the same classes and the same videos in the same order, wherever they are stored.
  std::string fingerprint() const {
    detail::Digest digest, contents;
    for (const std::string& name : class_names) digest.add(name);
    for (const VideoSet* set : {&train, &validation, &test}) {
      digest.add(set->size());
      for (Index i = 0; i < set->size(); ++i) {
        digest.add(std::filesystem::path(set->name(i)).filename().string()).add(set->label(i));
        digest.add(set->video(i)->info().timeline.frames());
        for (const int label : set->frame_labels(i)) digest.add(label);
        contents.add(set->video(i)->info().digest);
      }
    }
    return detail::fingerprint(digest, contents);
  }
};

}  // namespace lockstep
