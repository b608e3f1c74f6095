// However a run is interrupted, it ends with the same bytes.
#pragma once

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <csignal>

#include "run/fixtures.hpp"
#ifdef LOCKSTEP_WITH_MPI
#include "lockstep/mpi.hpp"
#endif

namespace lockstep::test {

/// A write past so many bytes of a file raises SIGXFSZ, and fails.
inline void limit_files(rlim_t bytes) {
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = std::min(bytes, limit.rlim_max);
  ::setrlimit(RLIMIT_FSIZE, &limit);
}

/// Some steps into the run, it starts a timer or limits the size of files. Either ends in SIGKILL.
[[noreturn]] inline void train_until_killed(Runs& runs, const Random& random, bool in_save) try {
  for (const int number : {SIGALRM, SIGXFSZ}) std::signal(number, [](int) { std::raise(SIGKILL); });
  Index steps_left = 1 + random.below(0, 6);
  EachStep killer([&](RunState& /*run*/) {
    if (--steps_left == -4) std::raise(SIGKILL);  // on a machine so fast that the timer would be late
    if (steps_left != 0) return;
    const itimerval timer{.it_interval = {}, .it_value = {0, 1 + random.below(1, 4000)}};
    in_save ? limit_files(static_cast<rlim_t>(random.below(1, 8000))) : void(::setitimer(ITIMER_REAL, &timer, nullptr));
  });
  runs.options.callbacks = {&killer};
  runs.options.tensorboard = !in_save;
  runs.fit();
  std::_Exit(0);
} catch (...) {
  std::_Exit(1);
}

TEST_CASE_FIXTURE(Runs, "a run that is killed 30 times ends with the same bytes") {
  options.epochs = 70;
  options.checkpoints.every_steps = 2;
  for (int round = 0; round < 30; ++round) {
    const bool in_save = round % 3 == 0;
    const pid_t child = ::fork();
    if (child == 0) train_until_killed(*this, Random(7).fork(round), in_save);
    int status = 0;
    REQUIRE(::waitpid(child, &status, 0) == child);
    REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    if (in_save)
      CHECK(std::ranges::any_of(files(), [](const auto& file) { return file.first.extension() == ".part"; }));
  }
  Index trained = 0;
  EachStep counter([&](RunState& /*run*/) { ++trained; });
  options.callbacks = {&counter};
  options.checkpoints.every_steps = 100;
  CHECK(fit().damaged.empty());
  CHECK(trained < 350 - 30);
  CHECK((model() == uninterrupted()));
  const auto kept = std::filesystem::directory_iterator(options.out / "checkpoints");
  CHECK(std::distance(begin(kept), end(kept)) == 3 + 1);
}

/// `fit` makes a new trainer and runs it. It is stopped again and again, by its last process.
inline void check_stops(Runs& runs, const std::function<FitResult(std::vector<float>& weights)>& fit) {
  std::vector<float> resumed, whole;
  const std::atomic<bool> stop = Launcher{}.rank == Launcher{}.ranks - 1;
  runs.options.stop = &stop;
  int stops = 0;
  FitResult result;
  while ((result = fit(resumed)).stopped) ++stops;
  CHECK(stops >= 7);
  runs.options.stop = nullptr;
  runs.options.out.clear();
  CHECK(result.loss == fit(whole).loss);
  CHECK(resumed == whole);
}

template <class Policy>
void check_parallel_stops(const ParallelOptions& how) {
  Runs runs;  // each process has a folder of its own, as on separate machines
  check_stops(runs, [&](std::vector<float>& weights) {
    Classifier net{{.classes = 2}};
    FitResult result =
        Parallel<Policy, Dynamic>::wrap(net, SoftmaxCrossEntropy{}, optimizer(), how).fit(runs.videos, runs.options);
    weights = net.variable("0.weight");
    return result;
  });
}

TEST_CASE("replicas that are stopped go on exactly") {
  check_parallel_stops<ThreadAllReduce>({.replicas = 2});
  check_parallel_stops<ThreadAllReduce>({.replicas = 2, .combining = {.accumulate = 2}});
  check_parallel_stops<ThreadAllReduce>({.replicas = 2, .combining = {.average_every = 2}});
}

#ifdef LOCKSTEP_WITH_MPI
TEST_CASE("processes that are stopped go on exactly" * doctest::test_suite("mpi")) {
  check_parallel_stops<MPIAllReduce>({.replicas = 1});
}
#endif

TEST_CASE_FIXTURE(Runs, "more epochs extend a run, and the same again change nothing") {
  options.max_steps = 7;
  fit(ConstantRate{});
  options.max_steps = 0;
  const FitResult extended = fit(ConstantRate{}), again = fit(ConstantRate{});
  CHECK(again.steps == 20);
  CHECK(again.loss == extended.loss);
  CHECK((model() == uninterrupted(ConstantRate{})));
}

TEST_CASE_FIXTURE(Runs, "an extended run joins the longer run's cosine") {
  fit();
  options.epochs = 8;
  fit();
  CHECK((model() == uninterrupted([](Index step) { return CosineDecay{.steps = step < 20 ? 20 : 40}(step); })));
}

TEST_CASE_FIXTURE(Runs, "a damaged checkpoint is reported, and the one before is used") {
  options.checkpoints = {.keep = 2, .every_steps = 7};
  fit();
  const std::string expected = model();
  const auto damage = [&](int step) { resize_file(checkpoint(step), 5000); };
  damage(20);
  const FitResult result = fit();
  REQUIRE(result.damaged.size() == 1);
  CHECK(result.damaged[0].starts_with(checkpoint(20).string()));
  CHECK((model() == expected));

  for (const int step : {14, 20}) damage(step);
  const auto before = files();
  CHECK_THROWS_WITH_AS(fit(), Contains("has no whole checkpoint"), Error);
  CHECK((files() == before));
}

TEST_CASE_FIXTURE(Runs, "a disk that fills is an error, and the run goes on once there is room") {
  options.checkpoints = {.keep = 1, .every_steps = 3};
  options.tensorboard = false;
  EachStep fills([](RunState& run) { run.step == 10 ? limit_files(3000) : void(); });
  options.callbacks = {&fills};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string failure;
  try {
    fit();
  } catch (const Error& error) {
    failure = error.what();
  }
  limit_files(RLIM_INFINITY);  // before doctest prints anything
  std::signal(SIGXFSZ, handler);
  CHECK(failure.starts_with("cannot write"));
  CHECK(exists(checkpoint(9)));
  options.callbacks.clear();
  CHECK(fit().damaged.empty());
  CHECK((model() == uninterrupted()));
}

}  // namespace lockstep::test
