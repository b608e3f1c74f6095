// A trainer without its types: the learner, and the position in the run that the host keeps.
#pragma once

#include "lockstep/train/checkpoint.hpp"
#include "lockstep/train/schedules.hpp"

namespace lockstep::detail {

struct Session {
  Model model;
  std::unique_ptr<Learner> learner;
  std::uint64_t seed = model.seed;
  Schedule schedule{};
  Index steps = 0;

  StepResult step(const Inputs& inputs, const void* targets, const Dims& target_dims, const Schedule& rates,
                  const BatchShare& share = {}) {
    StepResult result = learner->step({inputs, targets, target_dims, share, steps, seed, rates ? rates(steps) : 1});
    ++steps;
    return result;
  }

  Checkpoint checkpoint() const {
    learner->finish();
    const float* values = model.weights->read();
    return {{values, values + model.weights->layout().size}, learner->optimizer_state(), steps, seed};
  }

  void save_checkpoint(const std::filesystem::path& path) const {
    Checkpoint saved = checkpoint();
    if (learner->rank() == 0) saved.save(path, *model.weights);
  }

  void load_checkpoint(const std::filesystem::path& path) {
    Checkpoint loaded = checkpoint();
    loaded.load(path, *model.weights);
    std::ranges::copy(loaded.values, model.weights->write());
    learner->restore(loaded.optimizer);
    steps = loaded.steps;
    seed = loaded.seed;
  }
};

}  // namespace lockstep::detail
