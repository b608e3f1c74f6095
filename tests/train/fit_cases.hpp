// What a run learns and writes, and which folders it refuses.
#pragma once

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include "lockstep/run/run_folder.hpp"
#include "run/fixtures.hpp"

namespace lockstep::test {

TEST_CASE_FIXTURE(Runs, "fit learns motion, and its files say so") {
  options.epochs = 20;
  const FitResult result = fit();
  CHECK(result.steps == 100);
  CHECK(result.held_out.samples == 16);
  CHECK(result.held_out.accuracy > 0.9);
  CHECK(metrics()["accuracy"] == result.held_out.accuracy);
  CHECK(metrics()["classes"][1]["name"] == "up");
  CHECK(contents(options.out / "confusion.txt") == result.held_out.confusion.text());
  CHECK(ClipSettings::read(read_run(options.out).settings).class_names == videos.class_names);

  Classifier net{{.classes = 2}};
  net.load(options.out / "model.safetensors");
  Trainer trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread};
  CHECK(trainer.evaluate(videos, videos.test, options).numbers == result.held_out.numbers);
}

TEST_CASE_FIXTURE(Runs, "the best checkpoint is the first with the highest validation accuracy") {
  struct Scores : Callback {
    std::map<double, Index> first_steps;
    void on_evaluation(RunState& run, HeldOut set, const Evaluation& scores) override {
      if (set == HeldOut::validation) first_steps.emplace(scores.accuracy, run.step);
    }
  } scores;
  options.callbacks = {&scores};
  for (const int epochs : {10, 20}) options.epochs = epochs, fit();
  REQUIRE(scores.first_steps.size() > 1);
  const auto [accuracy, step] = *scores.first_steps.rbegin();
  CHECK(metrics()["best"] == nlohmann::json{{"step", step}, {"validation_accuracy", accuracy}});
  Classifier net{{.classes = 2}};
  Trainer trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread};
  trainer.load_checkpoint(options.out / "checkpoints/best.safetensors");
  CHECK(trainer.steps() == step);

  videos.validation = {};
  options.out = folder / "only a test set";
  fit();
  CHECK(!exists(options.out / "checkpoints/best.safetensors"));
}

TEST_CASE_FIXTURE(Runs, "the model is the moving average, and the network keeps the trained weights") {
  Classifier net{{.classes = 2}}, saved{{.classes = 2}};
  Trainer trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread};
  trainer.fit(videos, options);
  saved.load(options.out / "model.safetensors");
  CHECK(net.variable("0.weight") != saved.variable("0.weight"));
  trainer.hold_average(true);
  CHECK(net.variable("0.weight") == saved.variable("0.weight"));
  trainer.save_checkpoint(folder / "held");
  saved.load(folder / "held");
  trainer.load_checkpoint(checkpoint(20));
  CHECK(net.variable("0.weight") == saved.variable("0.weight"));
}

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // they have other heaps
TEST_CASE_FIXTURE(Runs, "memory is flat over 10,000 steps") {
  std::vector<double> bytes;
  EachStep measure([&](RunState& run) {
    const auto heap = run.step % 1000 == 0 ? ::mallinfo2() : decltype(::mallinfo2()){};
    if (heap.arena > 0) bytes.push_back(static_cast<double>(heap.uordblks + heap.hblkhd));
  });
  options = {.epochs = 400,
             .batch = 1,
             .out = options.out,
             .max_steps = 10'000,
             .frames = 2,
             .progress = nullptr,
             .checkpoints = {.every_steps = 500},
             .callbacks = {&measure}};
  fit({}, 1e-3);
  REQUIRE(bytes.size() == 10);
  CHECK(bytes.back() - bytes.front() < 100'000);  // the smallest allocation at each step would make 288,000
}
#endif

TEST_CASE_FIXTURE(Runs, "a callback can finish a run early") {
  EachStep early([](RunState& run) { run.wants_finish = run.step >= 6; });
  options.callbacks = {&early};
  const FitResult result = fit();
  CHECK(!result.stopped);
  CHECK(result.steps == 7);
  CHECK(metrics()["steps"] == 7);
}

TEST_CASE_FIXTURE(Runs, "numbers that are not finite reach no file") {
  options.checkpoints.every_steps = 1;
  SUBCASE("in a loss") { CHECK_THROWS_WITH_AS(fit({}, 1e37), Contains("the update was skipped"), Error); }
  SUBCASE("in a weight") {
    options.max_steps = 1;
    videos.validation = {};
    Classifier net{{.classes = 2}};
    Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 1e38, .l2 = 1e3}, one_thread};
    CHECK_THROWS_WITH_AS(trainer.fit(videos, options), Contains("a weight is not finite"), Error);
  }
  for (const auto& [path, bytes] : files()) {
    if (path.extension() != ".safetensors") continue;
    Classifier net{{.classes = 2}};
    net.load(path);
    CHECK(std::ranges::all_of(net.variable("0.weight"), [](float x) { return std::isfinite(x); }));
  }
  CHECK(model().empty());
}

TEST_CASE_FIXTURE(Runs, "fit in two calls sees what it sees in one") {
  Classifier net{{.classes = 2}};
  Trainer trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread};
  trainer.set_schedule(ConstantRate{});
  trainer.fit(videos, {.epochs = 2, .batch = 8, .frames = 4, .progress = nullptr});
  for (const int epochs : {1, 2}) options.epochs = epochs, trainer.fit(videos, options);
  options.epochs = 4;
  CHECK(model() == uninterrupted(ConstantRate{}));
}

TEST_CASE_FIXTURE(Runs, "a folder that belongs to another run is refused, and left as it was") {
  fit();
  const auto before = files();
  const auto refused = [&](const char* cause, const std::function<void()>& attempt) {
    CHECK_THROWS_WITH_AS(attempt(), Contains(cause), Error);
    CHECK((files() == before));
  };
  const auto changed = [&](const char* cause, auto& setting, const auto& value) {
    const auto old = std::exchange(setting, value);
    refused(cause, [&] { fit(); });
    setting = old;
  };
  changed("'batch' was 8, not 4", options.batch, 4);
  changed("'flip' was 0.0, not 1.0", videos.options.flip, true);
  changed("another data set", videos.train, videos.test);
  changed("a run of 20 steps, more than the 15 asked for", options.epochs, 3);
  refused("'seed' was 0, not 5", [&] { fit({}, 0.03, 5); });
  refused("'optimizer' was", [&] { fit({}, 0.02); });
  refused("another schedule", [&] { fit(ConstantRate{}); });
  options.epochs = 8;
  refused("another schedule", [&] { fit(ConstantRate{}); });
  refused("another schedule",
          [&] { fit([](Index step) { return step == 3 ? 0.5 : CosineDecay{.steps = 20}(step); }); });
  refused("layer '4' has rate 0.1 in the run, and 0.2 here", [&] {
    Network<Input<Dynamic, 12, 12, 3>, Conv3d<3, 3, 3, 8>, BatchNorm, ReLU, GlobalAvgPool, Dropout<0.2>, Dense<2>> net;
    Trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread}.fit(videos, options);
  });
  refused("another model", [&] {
    Wide<4> net{{.classes = 2}};
    Trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread}.fit(videos, options);
  });
  refused("other first weights", [&] {
    Classifier net{{.classes = 2, .initializer = Initializer::truncated_normal(0.1)}};
    Trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread}.fit(videos, options);
  });
  refused("is in use by another run", [&] {
    const detail::RunFolder live(options.out);
    fit();
  });
}

TEST_CASE_FIXTURE(Runs, "a model that cannot be continued is never replaced") {
  options.checkpoints.keep = 0;
  options.tensorboard = false;
  fit();
  CHECK(files().size() == 6);
  CHECK_THROWS_WITH_AS(fit(), Contains("no checkpoint to go on from"), Error);
  remove(options.out / "run.json");
  CHECK_THROWS_WITH_AS(fit(), Contains("holds a trained model already"), Error);
}

TEST_CASE_FIXTURE(Runs,
                  "fit refuses a head with another number of classes, one class, and a short side below the crop") {
  const auto refused = [&](Index outputs, const char* cause) {
    Classifier net{{.classes = outputs}};
    Trainer trainer{net, BinaryCrossEntropy{}, optimizer(), one_thread};
    CHECK_THROWS_WITH_AS(trainer.fit(videos, options), Contains(cause), Error);
  };
  refused(1, "the data set has 2 classes, but the network scores 1: give its last layer 2 outputs");
  refused(3, "the data set has 2 classes, but the network scores 3");
  videos.options.short_side = 11;
  refused(2, "a short_side of 11 is below the 12x12 crop");
  videos.class_names = {"down"};
  refused(1, "training needs two classes or more");
}

}  // namespace lockstep::test
