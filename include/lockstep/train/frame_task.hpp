// Trains on videos with a class for every frame.
#pragma once

#include "lockstep/train/clip_task.hpp"

namespace lockstep {

struct FrameTaskOptions {
  Index frames = 20;       ///< of a clip, if the network leaves that `Dynamic`
  Index test_windows = 5;  ///< clips from each held-out video
};

/// The accuracy is a fraction of frames. Padding counts neither there nor in the loss. `videos` must outlive this.
class FrameTask final : public detail::ClipTask {
 public:
  template <class Net>
  FrameTask(const Videos& videos, const Net& /*net*/, const FrameTaskOptions& options = {})
      : ClipTask(videos, graph::census_of<typename Net::Root>.inputs[0], options.frames, options.test_windows) {
    constexpr Dims clip = graph::census_of<typename Net::Root>.inputs[0];
    static_assert(clip.rank() == 4 && clip[3] == 3 && graph::census_of<typename Net::Root>.has_one_output_of_rank(2),
                  "lockstep: a FrameTask needs Input<frames, height, width, 3> and class scores for each frame");
  }

  TaskDescription prepare(const TaskSetup& setup) override {
    TaskDescription description = ClipTask::prepare(setup);
    if (output_[0] != sample_[0]) throw Error("the network scores {} of a clip's {} frames", output_[0], sample_[0]);
    return description;
  }

  TaskBatch next() override { return next_with(&Batch::frame_labels); }

  Evaluation evaluate(HeldOut which, Learner& learner) override {
    const VideoSet& set = held_out_set(data_, which);
    if (set.empty()) return {};
    const auto name = [&](const Batch& batch, std::size_t clip) -> const auto& { return set.name(batch.videos[clip]); };
    return evaluation(set.size(), count_rows(set, windows_, learner, &Batch::frame_labels, name), learner);
  }
};

}  // namespace lockstep
