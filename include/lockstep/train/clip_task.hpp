// What the tasks on clips of video have in common, whether a clip has one class or one for each frame.
#pragma once

#include "lockstep/data/loader.hpp"
#include "lockstep/infer/clip_settings.hpp"
#include "lockstep/train/loaded_task.hpp"

namespace lockstep::detail {

class ClipTask : public LoadedTask<Videos, Loader> {
 public:
  TaskDescription prepare(const TaskSetup& setup) override {
    const Index steps = set_up(setup);
    Settings settings = ClipSettings{names_, data_.options, sample_[0], size()}.stored();
    settings["test_windows"] = static_cast<double>(windows_);
    return {data_.fingerprint(), settings, steps, samples()};
  }

 protected:
  /// `frames` serves if the network's `input` leaves them `Dynamic`.
  ClipTask(const Videos& videos, const Dims& input, Index frames, Index test_windows)
      : LoadedTask(videos, input), windows_(test_windows) {
    if (frames < 1 || test_windows < 1) {
      throw Error("a run needs at least 1 frame and 1 test window, not {} and {}", frames, test_windows);
    }
    if (sample_[0] == Dynamic) sample_[0] = frames;
  }

  Index windows_;  // from each held-out video

 private:
  SampleList samples() const {
    const auto class_name = [&](int label) {
      return label >= 0 && label < data_.class_count() ? data_.class_names[to_size(label)] : std::to_string(label);
    };
    SampleList result{.skips_unreadable = data_.options.skip_unreadable};
    for (const Subset subset : {Subset::train, Subset::validation, Subset::test}) {
      const VideoSet& set = set_of(data_, subset);
      for (Index i = 0; i < set.size(); ++i) {
        const VideoInfo& video = set.video(i)->info();
        Digest contents = Digest().add(video.digest).add(video.timeline.frames());
        for (const int label : set.frame_labels(i)) contents.add(label);
        result.readable.push_back({subset, video.name, class_name(set.label(i)), contents.hex()});
      }
    }
    for (const SkippedVideo& video : data_.skipped) {
      result.skipped.push_back({{video.subset, video.name, class_name(video.label)}, video.cause});
    }
    return result;
  }
};

}  // namespace lockstep::detail
