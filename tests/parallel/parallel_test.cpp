#include "lockstep/lockstep.hpp"
#include "parallel/parallel_cases.hpp"
#ifdef LOCKSTEP_WITH_MPI
#include "lockstep/mpi.hpp"
#endif

using namespace lockstep;
using namespace lockstep::test;

namespace {
/// Halves a layer's weights after each epoch.
struct Shrink : Callback {
  explicit Shrink(SmallNet& own) : net(own) {}
  void on_epoch(RunState& /*run*/) override {
    std::vector<float> weights = net.variable("9.weight");
    for (float& weight : weights) weight /= 2;
    net.set_variable("9.weight", weights);
  }
  SmallNet& net;
};

/// Trains on 65 videos, each of one brightness, in batches of 64, with a callback that sets weights.
template <class Policy>
void check_fit(int replicas) {
  std::vector<std::vector<std::uint8_t>> pixels;
  Videos videos{.class_names = {"a", "b", "c"}, .options = {.stride = 1}};
  for (int n = 0; n < 65 + 7; ++n) {
    auto& rgb = pixels.emplace_back(4 * 6 * 6 * 3);
    for (Index i = 0; auto& byte : rgb)
      byte = static_cast<std::uint8_t>(Random(1).fork(n).below(i++, 150) + Index{50} * (n % 3));
    (n < 65 ? videos.train : videos.test)
        .add(std::make_shared<MemoryVideo>(std::to_string(n), rgb, PictureSize{6, 6}, 25), n % 3);
  }
  const ScratchFolder folder;
  SmallNet net, alone_net;
  auto trainer = Parallel<Policy, Dynamic>::wrap(net, SoftmaxCrossEntropy{}, SGD{0.05},
                                                 {.replicas = replicas, .synchronise_norms = true});
  Shrink shrink(net), alone_shrink(alone_net);
  const FitResult result = trainer.fit(
      videos, {.epochs = 3, .batch = 64, .out = folder / "run", .progress = nullptr, .callbacks = {&shrink}});
  const FitResult expected = Trainer{alone_net, SoftmaxCrossEntropy{}, SGD{0.05}}.fit(
      videos, {.epochs = 3, .batch = 64, .progress = nullptr, .callbacks = {&alone_shrink}});
  CHECK(result.steps == 6);
  CHECK(result.loss == doctest::Approx(expected.loss).epsilon(1e-4));
  CHECK(result.held_out.accuracy == expected.held_out.accuracy);
  CHECK(result.held_out.numbers == expected.held_out.numbers);
  CHECK(relative_error(change_of(net), change_of(alone_net)) < 1e-4);
  CHECK(exists(folder / "run") == (trainer.rank() == 0));
}

/// Records what each replica holds after every reduction.
template <class Policy>
struct Spy : Policy {
  using Policy::Policy;
  static inline Array<std::vector<std::string>, 8> seen;
  Array<std::vector<Message>, 8> open;

  void start(int replica, auto& backend, const Message& message) {
    open[replica].push_back(message);
    Policy::start(replica, backend, message);
  }
  void finish(int replica, auto& backend) {
    Policy::finish(replica, backend);
    for (const Message& each : std::exchange(open[replica], {})) {
      seen[replica].emplace_back(static_cast<const char*>(each.data), static_cast<std::size_t>(each.bytes()));
    }
  }
};

struct Throwing : ThreadAllReduce {
  using ThreadAllReduce::ThreadAllReduce;
  void start(int replica, auto& backend, const Message& message) {
    if (replica == 2 && ++messages == 3) throw std::runtime_error("the cable is out");
    ThreadAllReduce::start(replica, backend, message);
  }
  int messages = 0;
};
}  // namespace

TEST_SUITE("threads") {
  TEST_CASE("two replicas") { check_parallel<ThreadAllReduce>(2, CpuDevice{}); }
  TEST_CASE("three replicas") { check_parallel<ThreadAllReduce>(3, CpuDevice{}); }
  TEST_CASE("four replicas") { check_parallel<ThreadAllReduce>(4, CpuDevice{}); }
  TEST_CASE("eight replicas") { check_parallel<ThreadAllReduce>(8, CpuDevice{}); }
  TEST_CASE("fit on 65 videos in batches of 64 equals one replica's") { check_fit<ThreadAllReduce>(2); }

  TEST_CASE("every replica gets the same bits from every reduction") {
    SmallNet net;
    auto trainer = Parallel<Spy<ThreadAllReduce>, 3>::wrap(
        net, SoftmaxCrossEntropy{}, Adam{}, {.synchronise_norms = false, .combining = {.bucket_bytes = 1}});
    const SmallBatch batch(10);
    for (int step = 0; step < 5; ++step) trainer.step(batch.clips, batch.labels);
    const auto& seen = Spy<ThreadAllReduce>::seen;
    CHECK(seen[0].size() == 5 * 4);  // three layers' weights, then the rest
    CHECK((seen[0] == seen[1] && seen[0] == seen[2]));

    // Each replica predicts one of these three copies, with its own weights.
    SmallBatch copies(3);
    for (Index i = 432; i < copies.clips.size(); ++i) copies.clips[i] = copies.clips[i % 432];
    const auto logits = trainer.predict(copies.clips);
    for (Index i = 3; i < logits.size(); ++i) CHECK(logits[i] == logits[i % 3]);
  }

  TEST_CASE("without synchronising, running means combine by sample count") {
    SmallNet net, alone;
    const SmallBatch batch(7);
    Parallel<ThreadAllReduce, 3>::wrap(net, SoftmaxCrossEntropy{}, SGD{}, {.synchronise_norms = false})
        .step(batch.clips, batch.labels);
    Trainer{alone, SoftmaxCrossEntropy{}, SGD{}}.step(batch.clips, batch.labels);
    CHECK(relative_error(net.variable("1.running_mean"), alone.variable("1.running_mean")) < 1e-5);
    CHECK(net.variable("1.num_batches_tracked")[0] == doctest::Approx(1));
  }

  TEST_CASE("a run resumes on another number of replicas") {
    const ScratchFolder folder;
    const SmallBatch batch(12);
    SmallNet net, resumed_net;
    auto two =
        Parallel<ThreadAllReduce, 2>::wrap(net, SoftmaxCrossEntropy{}, SGD{0.02, 0.9}, {.synchronise_norms = true});
    auto three = Parallel<ThreadAllReduce, 3>::wrap(resumed_net, SoftmaxCrossEntropy{}, SGD{0.02, 0.9},
                                                    {.synchronise_norms = true});
    for (int step = 0; step < 3; ++step) two.step(batch.clips, batch.labels);
    two.save_checkpoint(folder / "checkpoint");
    three.load_checkpoint(folder / "checkpoint");
    for (int step = 0; step < 3; ++step) two.step(batch.clips, batch.labels), three.step(batch.clips, batch.labels);
    CHECK(relative_error(change_of(resumed_net), change_of(net)) < 1e-4);
  }

  TEST_CASE("loading a checkpoint drops the gradients that were being accumulated") {
    const ScratchFolder folder;
    SmallBatch batch(12), bad(12);
    bad.clips[0] = NAN;
    const auto train = [&](bool stumble) {
      SmallNet net;
      auto trainer =
          Parallel<ThreadAllReduce, 2>::wrap(net, SoftmaxCrossEntropy{}, SGD{}, {.combining = {.accumulate = 3}});
      trainer.save_checkpoint(folder / "start");
      if (stumble) CHECK_THROWS_AS(trainer.step(bad.clips, bad.labels), Error);
      trainer.load_checkpoint(folder / "start");
      for (int step = 0; step < 3; ++step) trainer.step(batch.clips, batch.labels);
      return values_of(net);
    };
    CHECK(train(true) == train(false));
  }

  TEST_CASE("a replica that throws ends the job with its message, and the weights are the last step's") {
    SmallNet net;
    auto trainer = Parallel<Throwing, 3>::wrap(net, SoftmaxCrossEntropy{}, SGD{}, {.synchronise_norms = false});
    const SmallBatch batch(12);
    trainer.step(batch.clips, batch.labels);
    const auto before = values_of(net);
    CHECK_THROWS_WITH(trainer.step(batch.clips, batch.labels), "the cable is out");
    CHECK_THROWS_WITH_AS(trainer.step(batch.clips, batch.labels),
                         "the job has ended: replica 2 of rank 0 failed: the cable is out", Error);
    CHECK(values_of(net) == before);
  }

  TEST_CASE("options that make no sense are refused") {
    SmallNet net;
    const auto wrap = [&](const ParallelOptions& options) {
      Parallel<ThreadAllReduce, Dynamic>::wrap(net, SoftmaxCrossEntropy{}, SGD{}, options);
    };
    CHECK_THROWS_WITH_AS(wrap({}), doctest::Contains("at least 1 replica"), Error);
    CHECK_THROWS_WITH_AS(wrap({.replicas = 2, .deadline = {}}), doctest::Contains("deadline must be positive"), Error);
    CHECK_THROWS_WITH_AS(wrap({.replicas = 2, .combining = {.accumulate = 2, .average_every = 2}}),
                         doctest::Contains("cannot also"), Error);
  }
}

#ifdef LOCKSTEP_WITH_MPI
TEST_SUITE("mpi") {
  TEST_CASE("one replica in each process") { check_parallel<MPIAllReduce>(1, CpuDevice{1}); }
  TEST_CASE("two replicas in each process") { check_parallel<MPIAllReduce>(2, CpuDevice{1}); }
  TEST_CASE("fit on 65 videos in batches of 64 equals one process's") { check_fit<MPIAllReduce>(1); }

  TEST_CASE("every process holds the same bits after every step") {
    SmallNet net;
    auto trainer = Parallel<MPIAllReduce, 1>::wrap(net, SoftmaxCrossEntropy{}, Adam{});
    for (int step = 0; step < 5; ++step) {
      step_on_share(trainer, SmallBatch(10));
      std::vector<float> first = values_of(net);
      MPI_Bcast(first.data(), static_cast<int>(first.size()), MPI_FLOAT, 0, MPI_COMM_WORLD);
      CHECK(first == values_of(net));
    }
  }
}

TEST_CASE("fault" * doctest::test_suite("faults")) { suffer<MPIAllReduce>(std::getenv("LOCKSTEP_FAULT")); }
#endif
