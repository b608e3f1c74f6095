// No loss, and no step, depends on how long the padding is or on what it holds.
#include "lockstep/lockstep.hpp"
#include "support/trainer_cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {
/// Two samples of three real steps, and fives in the padding.
struct Sequences {
  Tensor<float, Dynamic, Dynamic, 3> x;
  Tensor<int, Dynamic, Dynamic> labels;
  std::vector<Index> lengths{3, 3};

  explicit Sequences(Index steps, int seed = 0) : x(2, steps), labels(2, steps) {
    std::ranges::fill(x, 5.0F);
    for (Index i = 0; i < 18; ++i)
      x(i / 9, i / 3 % 3, i % 3) = static_cast<float>(0.5 + Random(1).fork(seed).uniform(i));
    labels(0, 1) = labels(1, 2) = 1;
  }
  auto padded() const { return Padded{x, lengths}; }
};

template <class... Layers>
using Net = Network<Input<Dynamic, 3>, Layers...>;

/// `train(net, steps)` returns a loss.
template <class... Layers>
void check_unchanged_by_padding(auto train) {
  Net<Layers...> tight, loose;
  const float expected = train(tight, 3);
  CHECK(train(loose, 9) == doctest::Approx(expected));
  CHECK(relative_error(values_of(loose), values_of(tight)) < 1e-6);
}

struct Cosine {
  using Target = float;
  static constexpr std::string_view name = "Cosine";
  static constexpr bool per_element = true;
  static constexpr auto forward(auto y, auto target) {
    return sum(y * target) / sqrt(sum(y * y) * sum(target * target));
  }
};

struct Logarithm {
  static constexpr auto forward(auto x) { return log(x); }
};
struct Similarities {
  static constexpr auto forward(auto x) { return matmul(x, transpose(x)); }
};
struct ScorePerStep {
  static constexpr auto forward(auto x) { return sum<1>(x); }
};
struct FixedKeys {
  static constexpr auto forward(auto x) { return attention(x, sinusoids(x, x.extent(0), 4), x); }
};
}  // namespace

TEST_CASE("losses that are functions leave the padding out, of their targets too") {
  check_unchanged_by_padding<Dense<2>>([](auto& net, Index steps) -> float {
    const Sequences batch(steps);
    return Trainer{net, DiceLoss{}, SGD{1}}.step(batch.padded(), batch.labels);
  });
  check_unchanged_by_padding<Dense<3>>([](auto& net, Index steps) -> float {
    return Trainer{net, Cosine{}, SGD{1}}.step(Sequences(steps).padded(), Sequences(steps, 1).x);
  });
}

TEST_CASE("accumulated steps count each real row alike, and a logarithm of the padding harms nothing") {
  check_unchanged_by_padding<Logarithm, Dense<2>>([](auto& net, Index steps) -> float {
    Trainer trainer{net, SoftmaxCrossEntropy{}, Optimizers{SGD{1}}.accumulate(2)};
    const Sequences first(3), second(steps, 1);
    trainer.step(first.x, first.labels);
    return trainer.step(second.padded(), second.labels);
  });
}

TEST_CASE("padding that a loss or attention cannot leave out is refused") {
  const Sequences batch(5);
  Net<Dense<4>, ScorePerStep> span;
  CHECK_THROWS_WITH_AS((Trainer{span, SoftmaxCrossEntropy{}, SGD{}}.step(batch.padded(), Tensor<int, Dynamic>(2))),
                       doctest::Contains("last axis, along which input 0 is padded"), Error);
  Net<Dense<4>, Similarities> pairs;
  const Tensor<float, Dynamic, Dynamic, Dynamic> targets(2, 5, 5);
  CHECK_THROWS_WITH_AS((Trainer{pairs, MeanSquaredError{}, SGD{}}.step(batch.padded(), targets)),
                       doctest::Contains("several padded axes"), Error);
  CHECK_THROWS_WITH_AS((Net<Dense<4>, FixedKeys>{}(batch.padded())), doctest::Contains("its keys are not"), Error);
}
