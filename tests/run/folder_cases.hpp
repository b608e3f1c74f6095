// A run's folder loses nothing, and never contradicts itself.
#pragma once

#include "run/fixtures.hpp"

namespace lockstep::test {

TEST_CASE_FIXTURE(Runs, "a file of the user's own is never overwritten") {
  const std::atomic<bool> stop = true;
  SUBCASE("in a new folder") { create_directory(options.out); }
  SUBCASE("in the folder of a stopped run") {
    options.stop = &stop;
    REQUIRE(fit().stopped);
    options.stop = nullptr;
  }
  for (const char* name : {"metrics.json", "confusion.txt", "confusion.png", "samples.json", "run.json"}) {
    write_file(options.out / name, R"({"mine": 1})");
    const auto before = files();
    CHECK_THROWS_WITH_AS(fit(), Contains(name), Error);
    CHECK((files() == before));
    remove(options.out / name);
  }
}

TEST_CASE_FIXTURE(Runs, "a file that takes a result's name in mid-run is set aside") {
  EachStep intruder([&](RunState& /*run*/) { write_file(options.out / "metrics.json", "mine"); });
  options.callbacks = {&intruder};
  fit();
  CHECK(metrics()["steps"] == 20);
  CHECK(contents(options.out / "earlier/1/metrics.json") == "mine");
}

TEST_CASE_FIXTURE(Runs, "a finished run that is extended sets its results aside before its first new step") {
  options.tensorboard = false;
  fit();
  const auto finished = files();
  fit();
  CHECK((files() == finished));

  options.epochs = 8;
  EachStep stop([&](RunState& run) {
    for (const char* name : {"model.safetensors", "metrics.json", "confusion.txt", "confusion.png"}) {
      CHECK(!exists(options.out / name));
    }
    run.wants_stop = true;
  });
  options.callbacks = {&stop};
  REQUIRE(fit().stopped);
  for (const char* name : {"run.json", "model.safetensors", "metrics.json", "confusion.txt", "confusion.png"}) {
    CHECK((contents(options.out / "earlier/1" / name) == finished.at(options.out / name)));
  }
  options.callbacks.clear();
  fit();
  CHECK(metrics()["steps"] == 40);
  CHECK(!exists(options.out / "earlier/2"));
}

TEST_CASE_FIXTURE(Runs, "a run whose folder is deleted fails") {
  Index step = 0;
  SUBCASE("early") { step = 2; }
  SUBCASE("at the last step") { step = 20; }
  EachStep deleter([&](RunState& run) { run.step == step ? void(remove_all(options.out)) : void(); });
  options.callbacks = {&deleter};
  CHECK_THROWS_WITH_AS(fit(), Contains("was deleted or moved while the run was using it"), Error);
  CHECK(!exists(options.out));
}

}  // namespace lockstep::test
