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

  /// With null `values`, they are zero.
  Checkpoint checkpoint(const float* values) const {
    std::vector<float> copy(static_cast<std::size_t>(model.weights->layout().size));
    if (values) std::copy_n(values, copy.size(), copy.begin());
    return {std::move(copy), learner->optimizer_state(), steps, seed};
  }

  /// No process returns before the file is whole.
  void save_checkpoint(const std::filesystem::path& path) const {
    if (const Index left = learner->steps_left_in_period(); left > 0) {
      throw Error("a checkpoint needs a whole period: take {} more steps first", left);
    }
    learner->finish();
    if (learner->rank() == 0) checkpoint(model.weights->read()).save(path, *model.weights);
    std::array<double, 1> arrived{};
    learner->sum_over_ranks(arrived);
  }

  void load_checkpoint(const std::filesystem::path& path) {
    learner->finish();
    Checkpoint loaded = checkpoint(nullptr);
    learner->agree("the checkpoint", loaded.load(path, *model.weights));
    model.weights->replace(loaded.values);
    learner->restore(loaded.optimizer);
    steps = loaded.steps;
    seed = loaded.seed;
  }
};

}  // namespace lockstep::detail
