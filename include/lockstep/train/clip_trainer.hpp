// Trains a video classifier that is chosen at run time, on clips or on the features of its frozen backbone.
#pragma once

#include "lockstep/train/video_task.hpp"

namespace lockstep {

/// Evenly spaced clips of each training video, cropped in the centre and not flipped, as `videos.options` must say.
struct FixedClips {
  const Videos& videos;
  Index windows = 2;
};

class ClipTrainer {
 public:
  using LearnerMaker = std::function<std::unique_ptr<Learner>(const Model&)>;

  /// `clip` is [frames][height][width][3]. The learner's loss takes a class number for each clip.
  LOCKSTEP_COMPILED ClipTrainer(const Model& model, const Dims& clip, const LearnerMaker& make_learner);

  /// As `Trainer::fit`.
  FitResult fit(const Videos& videos, const FitOptions& options = {}) { return session_.fit(videos, clip_, options); }

  /// The same for a network whose first layers are `Frozen`. They see each clip once, whatever the number of epochs.
  /// Their output stays in memory, and in the data's cache folder or else the run's, for a run that resumes.
  LOCKSTEP_COMPILED FitResult fit(const FixedClips& clips, const FitOptions& options = {});

 private:
  Dims clip_;
  detail::Session session_;
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/train/clip_trainer-inl.hpp"
#endif
