// What every device must do with the losses, with mixed optimizers, and with padded and streamed sequences.
#pragma once

#include "support/trainer_cases.hpp"

namespace lockstep::test {

using WordNet = Network<Ids<Dynamic>, Embedding<9, 6>, Named<"lstm", LSTM<10>>, TimeDistributed<Dense<11>>>;

/// Samples `first` and on of one endless list. Padding has the ignored label.
struct WordBatch {
  Tensor<int, Dynamic, 6> words, labels;
  std::vector<Index> lengths;

  explicit WordBatch(Index size, Index first = 0) : words(size), labels(size) {
    for (Index sample = 0; sample < size; ++sample) {
      const Random random = Random(4).fork(first + sample);
      lengths.push_back(1 + random.below(0, 6));
      for (Index t = 0; t < 6; ++t) {
        words(sample, t) = static_cast<int>(random.below(1 + t, 9));
        labels(sample, t) = t < lengths.back() ? static_cast<int>(random.below(7 + t, 11)) : -100;
      }
    }
  }
};

inline SoftmaxCrossEntropy weighted_loss() {
  return {.label_smoothing = 0.1, .class_weights = {1, 2, 3, 0, 1, 2, 3, 4, 1, 2, 3}};
}

/// Large epsilons keep rounding from being magnified.
inline auto mixed_optimizers() {
  return Optimizers{AdamW{.learning_rate = 0.1, .epsilon = 0.1}}
      .on({"lstm"}, AdaGrad{.learning_rate = 0.2, .initial_sum = 0.1, .l2 = 0.01})
      .clip_norm(0.2)
      .clip_values(0.01, {"2"})
      .average(0.9);
}

void check_recipes(const auto& device, double tolerance) {
  WordNet net, twin;
  const WordBatch batch(7);
  const auto change = [](const WordNet& of) {
    std::vector<float> values = values_of(of);
    std::ranges::transform(values, values_of(WordNet{}), values.begin(), std::minus{});
    return values;
  };
  const auto compare = [&](const auto& loss, const auto& targets) {
    Trainer trainer{net, loss, mixed_optimizers(), device},
        reference{twin, loss, mixed_optimizers(), ReferenceDevice{}};
    StreamState state, expected_state;
    for (int step = 0; step < 3; ++step) {
      const float actual = trainer.step(Streamed{Padded{batch.words, batch.lengths}, state}, targets);
      const float expected = reference.step(Streamed{Padded{batch.words, batch.lengths}, expected_state}, targets);
      CHECK(actual == doctest::Approx(expected).epsilon(tolerance).scale(0));
    }
    CHECK(relative_error(state.values, expected_state.values) < tolerance);
    CHECK(relative_error(change(net), change(twin)) < tolerance);
    trainer.hold_average(true), reference.hold_average(true);
    CHECK(relative_error(change(net), change(twin)) < tolerance);
    CHECK(relative_error(trainer.predict(batch.words), reference.predict(batch.words)) < tolerance);
  };
  Tensor<float, Dynamic, 6, 11> reals(7);
  for (Index i = 0; i < reals.size(); ++i) reals[i] = static_cast<float>(Random(5).uniform(i));

  SUBCASE("softmax") { compare(weighted_loss(), batch.labels); }
  SUBCASE("plain softmax") { compare(SoftmaxCrossEntropy{}, batch.labels); }
  SUBCASE("binary") { compare(BinaryCrossEntropy{.class_weights = weighted_loss().class_weights}, batch.labels); }
  SUBCASE("multi-label") { compare(MultiLabelCrossEntropy{}, reals); }
  SUBCASE("squared error") { compare(MeanSquaredError{}, reals); }
}

}  // namespace lockstep::test
