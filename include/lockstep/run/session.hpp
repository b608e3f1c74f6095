// A trainer without its types: the learner, and the position in the run that the host keeps.
#pragma once

#include "lockstep/optim/schedules.hpp"
#include "lockstep/run/fit_options.hpp"
#include "lockstep/step/learner.hpp"

namespace lockstep {

class Task;
struct TaskDescription;
struct Videos;
class VideoSet;

namespace detail {
struct Session {
  Model model;
  std::unique_ptr<Learner> learner;
  std::uint64_t seed = model.seed;
  Schedule schedule{};
  Index steps = 0;
  bool loss_is_per_element = false;  ///< a run records it, so that a predictor knows what the outputs mean
  double warm_up = 0;                ///< the present run's `FitOptions::warm_up`

  /// Gives the request its place in the run.
  StepResult step(StepRequest& request, const Schedule& rates) {
    request.step = steps, request.seed = seed, request.rate_factor = rates ? rates(steps) : 1;
    StepResult result = learner->step(request);
    ++steps;
    return result;
  }

  /// No process returns before the file is whole.
  LOCKSTEP_COMPILED void save_checkpoint(const std::filesystem::path& path) const;
  LOCKSTEP_COMPILED void load_checkpoint(const std::filesystem::path& path);

  // These come with train/fit.hpp, and those for videos with train/video_task.hpp.
  LOCKSTEP_COMPILED TaskDescription prepare(Task& task, const FitOptions& options, bool trains) const;
  LOCKSTEP_COMPILED FitResult fit(Task& task, const FitOptions& options);
  LOCKSTEP_COMPILED FitResult fit(const Videos& videos, const Dims& input, const FitOptions& options);
  LOCKSTEP_COMPILED Evaluation evaluate(const Videos& videos, const VideoSet& set, const Dims& input,
                                        const FitOptions& options);
};
}  // namespace detail
}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/run/session-inl.hpp"
#endif
