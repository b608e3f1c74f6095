// What `Parallel` must do with any policy and any number of processes.
#pragma once

#include <csignal>
#include <thread>

#include "lockstep/parallel/launcher.hpp"
#include "lockstep/parallel/parallel.hpp"
#include "lockstep/train/video_task.hpp"
#include "support/recipe_cases.hpp"

namespace lockstep::test {

/// Steps on this process's part of a batch that all processes know. The last processes may get nothing.
inline StepResult step_on_share(Trainer<SmallNet>& trainer, const SmallBatch& batch) {
  const Launcher launcher;
  const auto start = [&](int rank) { return share_start(batch.labels.size(), rank, launcher.ranks); };
  const Index first = start(launcher.rank), size = start(launcher.rank + 1) - first;
  return trainer.step(TensorView<const float, Dynamic, 4, 6, 6, 3>(batch.clips.data() + first * 432, size),
                      TensorView<const int, Dynamic>(batch.labels.data() + first, size));
}

/// `device` runs the one replica that they are compared with.
template <class Policy>
void check_parallel(int replicas, const auto& device) {
  const SGD sgd{.learning_rate = 0.02, .momentum = 0.9, .l2 = 0.01};
  // Each layer's gradient is a bucket of its own.
  ParallelOptions options{.replicas = replicas, .synchronise_norms = true, .combining = {.bucket_bytes = 1}};
  const auto wrap = [&](SmallNet& net) {
    return Parallel<Policy, Dynamic>::wrap(net, SoftmaxCrossEntropy{}, sgd, options);
  };
  SmallNet net, alone_net;
  Trainer alone{alone_net, SoftmaxCrossEntropy{}, sgd, device};

  SUBCASE("ten steps equal one replica's on the whole batch, however unevenly it splits") {
    auto trainer = wrap(net);
    for (const Index size : {64, 1, 24, 24, 24, 7, 24, 3, 13, 24}) {
      const SmallBatch batch(size, static_cast<std::uint64_t>(trainer.steps()));
      const StepResult result = step_on_share(trainer, batch), expected = alone.step(batch.clips, batch.labels);
      CHECK(float{result} == doctest::Approx(float{expected}).epsilon(1e-4));
      CHECK(result.accuracy() == doctest::Approx(expected.accuracy()));
    }
    CHECK(relative_error(change_of(net), change_of(alone_net)) < 1e-4);
    CHECK(relative_error(values_of(net), values_of(alone_net)) < 1e-4);
    const SmallBatch batch(5);
    CHECK(relative_error(trainer.predict(batch.clips), alone.predict(batch.clips)) < 1e-4);
  }

  SUBCASE("by default, norms are synchronised in just those steps in which a share is under 8") {
    options.synchronise_norms.reset();
    auto trainer = wrap(net);
    const Index all = Index{replicas} * Launcher{}.ranks;
    const auto distance_after = [&](Index size) {
      const SmallBatch batch(size);
      step_on_share(trainer, batch), alone.step(batch.clips, batch.labels);
      return relative_error(change_of(net), change_of(alone_net));
    };
    CHECK(distance_after(8 * all - 1) < 1e-4);
    CHECK(distance_after(all + 2) < 1e-4);
    CHECK((distance_after(8 * all) > 1e-3) == (all > 1));
  }

  SUBCASE("weighted and ignored rows, lengths, clipping and the moving average equal one replica's") {
    WordNet words, words_alone;
    auto trainer = Parallel<Policy, Dynamic>::wrap(words, weighted_loss(), mixed_optimizers(), options);
    Trainer single{words_alone, weighted_loss(), mixed_optimizers(), device};
    const Launcher launcher;
    for (const Index size : {9, 1, 16, 2}) {
      const Index first = share_start(size, launcher.rank, launcher.ranks);
      const WordBatch whole(size), own(share_start(size, launcher.rank + 1, launcher.ranks) - first, first);
      const StepResult result = trainer.step(Padded{own.words, own.lengths}, own.labels);
      const StepResult expected = single.step(Padded{whole.words, whole.lengths}, whole.labels);
      CHECK(float{result} == doctest::Approx(float{expected}).epsilon(1e-4));
      CHECK(result.accuracy() == doctest::Approx(expected.accuracy()));
    }
    for (const bool held : {true, false}) {
      trainer.hold_average(held), single.hold_average(held);
      CHECK(relative_error(values_of(words), values_of(words_alone)) < 1e-4);
      const WordBatch batch(5);
      StreamState state, expected;
      for (int call = 0; call < 2; ++call) {
        CHECK(relative_error(trainer.predict(Streamed{batch.words, state}),
                             single.predict(Streamed{batch.words, expected})) < 1e-4);
      }
    }
  }

  SUBCASE("weights that the first process sets reach every replica") {
    auto trainer = wrap(net);
    const SmallBatch batch(24);
    step_on_share(trainer, batch);
    if (trainer.rank() == 0) net.set_variable("9.bias", std::vector<float>{0, 0, 90});
    CHECK(float{step_on_share(trainer, batch)} == doctest::Approx(60).epsilon(0.03));
  }

  SUBCASE("a NaN on one replica skips the update on all, and training goes on") {
    SUBCASE("when gradients are summed") {}
    SUBCASE("when weights are averaged") {
      options = ParallelOptions{.replicas = replicas, .combining = {.average_every = 2}};
    }
    auto trainer = wrap(net);
    SmallBatch batch(24), bad(24);
    bad.clips[bad.clips.size() - 1] = NAN;
    CHECK_THROWS_WITH_AS(void(float{step_on_share(trainer, bad)}), doctest::Contains("the loss is nan"), Error);
    CHECK(values_of(net) == values_of(alone_net));
    for (int step = 0; step < 4; ++step) CHECK(std::isfinite(float{step_on_share(trainer, batch)}));
  }

  SUBCASE("an exception that ends the trainer leaves the network its weights") {
    const SmallBatch batch(24);
    const auto train = [&] {
      auto trainer = wrap(net);
      step_on_share(trainer, batch);
      throw std::runtime_error("stop");
    };
    if (Launcher{}.ranks == 1) {
      CHECK_THROWS_WITH(train(), "stop");
      alone.step(batch.clips, batch.labels);
      CHECK(relative_error(change_of(net), change_of(alone_net)) < 1e-4);
    }
  }

  SUBCASE("bfloat16 on the wire changes the result by its rounding alone") {
    options.combining.bfloat16_wire = true;
    auto trainer = wrap(net);
    const SmallBatch batch(24);
    for (int step = 0; step < 3; ++step) step_on_share(trainer, batch), alone.step(batch.clips, batch.labels);
    CHECK(relative_error(change_of(net), change_of(alone_net)) < 1e-2);
    CHECK(relative_error(change_of(net), change_of(alone_net)) > 1e-4);
  }

  SUBCASE("accumulated steps make one update, weighted by their samples") {
    options.combining.accumulate = 2;
    auto trainer = wrap(net);
    const SmallBatch large(30, 1), small(10, 2);
    step_on_share(trainer, large);
    CHECK(values_of(net) == values_of(alone_net));
    CHECK_THROWS_WITH_AS(trainer.save_checkpoint("never"), doctest::Contains("take 1 more steps first"), Error);
    step_on_share(trainer, small);

    SmallNet second_net;
    Trainer second{second_net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 0.02, .l2 = 0.01}, device};
    second.step(large.clips, large.labels);  // so that the next step draws the second mask
    std::ranges::copy(values_of(alone_net), second_net.model().weights->write());
    second.step(small.clips, small.labels);
    alone.step(large.clips, large.labels);
    std::vector<float> expected = change_of(alone_net);
    std::ranges::transform(expected, change_of(second_net), expected.begin(),
                           [](float a, float b) { return (3 * a + b) / 4; });
    CHECK(relative_error(change_of(net), expected) < 1e-4);
  }

  SUBCASE("replicas that average every three steps learn") {
    options.synchronise_norms = false;
    options.combining.average_every = 3;
    auto trainer = wrap(net);
    for (int step = 0; step < 60; ++step) {
      SmallBatch batch(96, static_cast<std::uint64_t>(step));
      for (Index i = 0; i < batch.clips.size(); ++i) batch.clips[i] += i % 3 == batch.labels[i / 432] ? 0.5F : 0;
      const float loss = step_on_share(trainer, batch);
      if (step == 0) CHECK(loss > 0.8);
      if (step == 59) CHECK(loss < 0.2);
    }
  }
}

/// One of the ways in which a job ends early. The job first saves a good checkpoint in the working folder.
template <class Policy>
void suffer(std::string_view fault) {
  const bool victim = Launcher{}.rank == 1;
  const ParallelOptions options{.deadline = std::chrono::seconds(fault == "stall" ? 8 : 600)};
  SmallNet net;
  auto trainer = Parallel<Policy, 1>::wrap(net, SoftmaxCrossEntropy{}, Adam{}, options);
  SmallBatch batch(8);
  if (fault == "none") {
    trainer.load_checkpoint("checkpoint");
    CHECK(trainer.steps() == 3);
    return;
  }
  for (int step = 0; step < 3; ++step) step_on_share(trainer, batch);
  trainer.save_checkpoint("checkpoint");
  trainer.load_checkpoint("checkpoint");  // at once, on every rank
  CHECK(float{step_on_share(trainer, batch)} > 0);

  if (victim && fault == "kill") std::raise(SIGKILL);
  if (victim && fault == "stall") std::this_thread::sleep_for(std::chrono::hours(1));
  if (victim && fault == "throw") batch.labels[7] = 99;
  if (fault == "model") {
    Network<Input<2>, Dense<Dynamic>> other{{.classes = victim ? 3 : 2}};
    Parallel<Policy, 1>::wrap(other, SoftmaxCrossEntropy{}, Adam{}, options);
  }
  if (fault == "optimizer")
    Parallel<Policy, 1>::wrap(net, SoftmaxCrossEntropy{}, Adam{.beta2 = victim ? 0.9 : 0.99}, options);
  if (fault == "data") trainer.fit({.class_names = {"ant", "bee", victim ? "cat" : "dog"}});
  step_on_share(trainer, batch);
  trainer.save_checkpoint("checkpoint");
}

}  // namespace lockstep::test
