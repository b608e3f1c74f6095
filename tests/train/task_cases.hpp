// Tasks that a user writes.
#pragma once

#include "run/fixtures.hpp"

namespace lockstep::test {

/// One batch of two blank clips, with two targets for each.
template <class Target>
struct BlankClips : Task {
  Tensor<float, Dynamic, 4, 12, 12, 3> clips{2};
  std::vector<Target> targets{0, 1, 1, 1};

  TaskDescription prepare(const TaskSetup& /*setup*/) override { return {"blank", {}, 1}; }
  void start(Index /*epoch*/, Index /*step*/) override {}
  TaskBatch next() override { return {Classifier::inputs(clips), targets.data(), Dims{2, 2}, {}}; }
  Evaluation evaluate(HeldOut /*set*/, Learner& /*learner*/) override { return {}; }
};

TEST_CASE("a task's targets must have the loss's type") {
  Classifier net{{.classes = 2}};
  Trainer trainer{net, MultiLabelCrossEntropy{}, SGD{}, one_thread};
  const FitOptions options{.epochs = 1, .batch = 2, .progress = nullptr};
  BlankClips<int> ints;
  CHECK_THROWS_WITH_AS(trainer.fit(ints, options), "MultiLabelCrossEntropy takes targets of type float, not int",
                       Error);
  CHECK(trainer.steps() == 0);
  BlankClips<float> floats;
  CHECK(trainer.fit(floats, options).steps == 1);
}

}  // namespace lockstep::test
