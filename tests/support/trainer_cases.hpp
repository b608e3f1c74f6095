// What a trainer must do on every device.
#pragma once

#include <doctest/doctest.h>

#include "lockstep/runtime/reference.hpp"
#include "lockstep/train/trainer.hpp"
#include "support/numbers.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {

using SmallNet = Network<Input<4, 6, 6, 3>, Conv3d<3, 3, 3, 8, NoBias>, BatchNorm, ELU, AvgPool3d<2, 3, 3>, Flatten,
                         Dropout<0.25>, Dense<12, NoBias>, BatchNorm, ELU, Dense<3>>;

struct SmallBatch {
  Tensor<float, Dynamic, 4, 6, 6, 3> clips;
  Tensor<int, Dynamic> labels;

  explicit SmallBatch(Index size, std::uint64_t seed = 1) : clips(size), labels(size) {
    fill_normal(clips, Random(seed));
    for (Index i = 0; i < size; ++i) labels[i] = static_cast<int>(i % 3);
  }
};

inline std::vector<float> values_of(const auto& net) {
  Weights& weights = *net.model().weights;
  return {weights.read(), weights.read() + weights.layout().size};
}

/// What training has changed.
inline std::vector<float> change_of(const SmallNet& net) {
  std::vector<float> change = values_of(net);
  std::ranges::transform(change, values_of(SmallNet{}), change.begin(), std::minus{});
  change.resize(static_cast<std::size_t>(net.model().weights->layout().trained));
  return change;
}

/// `tolerance` is what the device's precision allows over a few steps.
void check_trainer(const auto& device, double tolerance) {
  const SmallBatch batch(12);
  const SGD sgd{.learning_rate = 0.02, .momentum = 0.9, .l2 = 0.1};
  SmallNet net;
  Trainer trainer{net, SoftmaxCrossEntropy{}, sgd, device};

  SUBCASE("steps on changing batches follow the reference, and the network sees them") {
    SmallNet twin;
    Trainer reference{twin, SoftmaxCrossEntropy{}, sgd, ReferenceDevice{}};
    std::vector<StepResult> results, expected;
    for (const Index size : {12, 12, 12, 20, 12, 1, 12, 12}) {
      const SmallBatch each(size, results.size());
      results.push_back(trainer.step(each.clips, each.labels));
      expected.push_back(reference.step(each.clips, each.labels));
    }
    CHECK(relative_error(std::vector<float>(results.begin(), results.end()),
                         std::vector<float>(expected.begin(), expected.end())) < tolerance);
    CHECK(results[0].regularisation() == doctest::Approx(expected[0].regularisation()));
    CHECK(relative_error(change_of(net), change_of(twin)) < tolerance);
    CHECK(relative_error(net.variable("1.running_var"), twin.variable("1.running_var")) < tolerance);
    CHECK(relative_error(trainer.predict(batch.clips), reference.predict(batch.clips)) < tolerance);
    CHECK(net.variable("7.num_batches_tracked")[0] == 7);  // the batch of one has no statistics there
  }

  SUBCASE("a NaN is reported and changes nothing, and training goes on") {
    for (int step = 0; step < 3; ++step) trainer.step(batch.clips, batch.labels);
    const std::vector<float> before = values_of(net);
    SmallBatch bad(12);
    bad.clips[100] = NAN;
    CHECK_THROWS_WITH_AS(void(float{trainer.step(bad.clips, bad.labels)}), doctest::Contains("step 4: the loss is nan"),
                         Error);
    CHECK(values_of(net) == before);
    CHECK(std::isfinite(float{trainer.step(batch.clips, batch.labels)}));
    CHECK(values_of(net) != before);
  }

  SUBCASE("a NaN is reported even if no result is read") {
    SmallBatch bad(12);
    bad.clips[0] = INFINITY;
    const auto three_steps = [&] {
      trainer.step(bad.clips, bad.labels);
      for (int step = 0; step < 2; ++step) trainer.step(batch.clips, batch.labels);
    };
    CHECK_THROWS_WITH_AS(three_steps(), doctest::Contains("step 1: "), Error);
  }

  SUBCASE("bad labels are refused before anything changes") {
    SmallBatch bad(12);
    bad.labels[5] = 3;
    CHECK_THROWS_WITH_AS(trainer.step(bad.clips, bad.labels),
                         "label 3 at index 5 is out of range: the network has classes 0 to 2", Error);
    CHECK_THROWS_WITH_AS(trainer.step(bad.clips, Tensor<int, Dynamic>(11)), "the targets must be 12, not 11", Error);
    CHECK(values_of(net) == values_of(SmallNet{}));
  }

  SUBCASE("weights set between steps reach the device") {
    for (int step = 0; step < 3; ++step) trainer.step(batch.clips, batch.labels);
    net.set_variable("9.bias", std::vector<float>{0, 0, 64});
    CHECK(trainer.step(batch.clips, batch.labels) > 30);
  }

  SUBCASE("pixels are normalised for each frame and channel") {
    Tensor<std::uint8_t, Dynamic, 4, 6, 6, 3> bytes(3);
    Tensor<float, Dynamic, 4, 6, 6, 3> floats(3);
    std::vector<Affine> affines(std::size_t{3} * 4 * 3);
    for (Index k = 0; Affine & affine : affines) affine = {1.0F / 128, static_cast<float>(k++ % 7) / 4 - 1};
    for (Index i = 0; i < bytes.size(); ++i) {
      bytes[i] = static_cast<std::uint8_t>(Random(3).bits(i));
      floats[i] = static_cast<float>(bytes[i]) / 128 + affines.data()[i / 108 * 3 + i % 3].shift;
    }
    const Pixels<Dynamic, 4, 6, 6, 3> pixels{std::as_const(bytes).view(), affines};
    CHECK(relative_error(trainer.predict(pixels), trainer.predict(floats)) == 0);
  }

  SUBCASE("a checkpoint resumes to the same bits, and moves to and from another device") {
    const ScratchFolder folder;
    SmallNet resumed_net{{.seed = 5}}, moved_net;
    Trainer first{net, SoftmaxCrossEntropy{}, Adam{}, device},
        resumed{resumed_net, SoftmaxCrossEntropy{}, Adam{}, device};
    Trainer moved{moved_net, SoftmaxCrossEntropy{}, Adam{}, ReferenceDevice{}};
    for (int step = 0; step < 3; ++step) first.step(batch.clips, batch.labels);
    first.save_checkpoint(folder / "here");
    moved.load_checkpoint(folder / "here");
    moved.save_checkpoint(folder / "there");
    resumed.load_checkpoint(folder / "there");
    for (auto* each : {&first, &resumed, &moved}) {
      for (int step = 0; step < 3; ++step) each->step(batch.clips, batch.labels);
    }
    CHECK(resumed.steps() == 6);
    CHECK(values_of(resumed_net) == values_of(net));
    CHECK(relative_error(change_of(moved_net), change_of(net)) < tolerance);
  }

  SUBCASE("the weights and the results outlive the trainer") {
    const StepResult result = Trainer{net, SoftmaxCrossEntropy{}, sgd, device}.step(batch.clips, batch.labels);
    CHECK(float{result} > 0.5);
    CHECK(values_of(net) != values_of(SmallNet{}));
  }

  SUBCASE("a batch that cannot fit is refused with the bytes it needs and the largest that fits") {
    Network<Input<1024, 1>, Conv1d<1, 65536>, GlobalAvgPool> greedy;
    Trainer large{greedy, SoftmaxCrossEntropy{}, sgd, device};
    const Tensor<float, Dynamic, 1024, 1> samples(20'000);
    const std::string needs = fmt::format("a batch of 20000 needs {} bytes", large.memory_bytes(20'000));
    const Tensor<int, Dynamic> labels(20'000);
    CHECK_THROWS_WITH_AS(large.step(samples, labels), doctest::Contains(needs.c_str()), Error);
    CHECK_THROWS_WITH_AS(large.step(samples, labels), doctest::Contains("the largest batch that fits is"), Error);
  }
}

}  // namespace lockstep::test
