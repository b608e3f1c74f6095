// Defines what train/clip_trainer.hpp declares.
#pragma once

#include "lockstep/train/clip_trainer.hpp"
#include "lockstep/train/feature_task.hpp"

namespace lockstep {

LOCKSTEP_COMPILED ClipTrainer::ClipTrainer(const Model& model, const Dims& clip, const LearnerMaker& make_learner)
    : clip_(clip) {
  if (clip.rank() != 4 || clip[3] != 3 || *std::ranges::min_element(clip) < 1)
    throw Error("a clip must be frames x height x width x 3, not {}", to_string(clip));
  const Model extended = detail::taking_features(model, clip);
  if (const graph::Graph graph = model.graph({&clip, 1}); graph.output().sample_shape().rank() != 1)
    throw Error("videos need one score for each class, not {}", to_string(graph.output().sample_shape()));
  session_ = detail::Session{extended, make_learner(extended)};
}

LOCKSTEP_COMPILED FitResult ClipTrainer::fit(const FixedClips& clips, const FitOptions& options) {
  detail::FeatureTask task(clips.videos, clip_, clips.windows, options, *session_.learner);
  return session_.fit(task, options);
}

}  // namespace lockstep
