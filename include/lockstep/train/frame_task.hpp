// Trains on videos with a class for every frame.
#pragma once

#include "lockstep/data/loader.hpp"
#include "lockstep/train/clip_settings.hpp"
#include "lockstep/train/loaded_task.hpp"

namespace lockstep {

struct FrameTaskOptions {
  Index frames = 20;       ///< of a clip, if the network leaves that `Dynamic`
  Index test_windows = 5;  ///< clips from each held-out video
};

/// The accuracy is a fraction of frames. Padding counts neither there nor in the loss. `videos` must outlive this.
class FrameTask final : public detail::LoadedTask<Videos, Loader> {
 public:
  template <class Net>
  FrameTask(const Videos& videos, const Net& /*net*/, const FrameTaskOptions& options = {})
      : LoadedTask(videos, graph::census_of<typename Net::Root>.inputs[0]), windows_(options.test_windows) {
    constexpr Dims clip = graph::census_of<typename Net::Root>.inputs[0];
    static_assert(clip.rank() == 4 && clip[3] == 3 && Net::Output::dims.rank() == 2,
                  "lockstep: a FrameTask needs Input<frames, height, width, 3> and class scores for each frame");
    if (std::min(options.frames, windows_) < 1) {
      throw Error("a task needs at least 1 frame and 1 test window, not {} and {}", options.frames, windows_);
    }
    if (sample_[0] == Dynamic) sample_[0] = options.frames;
  }

  TaskDescription prepare(const TaskSetup& setup) override {
    const Index steps = set_up(setup);
    if (output_[0] != sample_[0]) throw Error("the network scores {} of a clip's {} frames", output_[0], sample_[0]);
    Settings settings = ClipSettings{names_, data_.options, sample_[0], size()}.stored();
    settings["test_windows"] = static_cast<double>(windows_);
    return {data_.fingerprint(), settings, steps};
  }

  TaskBatch next() override { return next_with(&Batch::frame_labels); }

  Evaluation evaluate(HeldOut which, Learner& learner) override {
    const VideoSet& set = which == HeldOut::test ? data_.test : data_.validation;
    if (set.empty()) return {};
    const auto name = [&](const Batch& batch, std::size_t clip) -> const auto& { return set.name(batch.videos[clip]); };
    return evaluation(set.size(), count_rows(set, windows_, learner, &Batch::frame_labels, name), learner);
  }

 private:
  Index windows_;
};

}  // namespace lockstep
