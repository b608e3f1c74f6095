// Losses, optimizers and their options, against their formulas.
#include "lockstep/lockstep.hpp"
#include "support/recipe_cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

/// Its output is its bias, so a step of SGD at rate 1 shows the loss's gradient.
struct Logits {
  Network<Input<1>, Dense<Dynamic>> net;
  std::vector<float> start;

  explicit Logits(std::vector<float> logits) : net({.classes = std::ssize(logits)}), start(std::move(logits)) {}

  StepResult step(const auto& loss, const auto& targets, const auto& optimizer) {
    net.set_variable("0.bias", start);
    return Trainer{net, loss, optimizer}.step(Tensor<float, Dynamic, 1>(targets.dims()[0]), targets);
  }
  StepResult step(const auto& loss, const auto& targets) { return step(loss, targets, SGD{.learning_rate = 1}); }

  std::vector<float> change() const {
    std::vector<float> values = net.variable("0.bias");
    std::ranges::transform(start, values, values.begin(), std::minus{});
    return values;
  }
};

Tensor<int, Dynamic> labels_of(std::initializer_list<int> values) {
  Tensor<int, Dynamic> labels(std::ssize(values));
  std::ranges::copy(values, labels.begin());
  return labels;
}

struct WrongSlope : MeanSquaredError {
  auto operator()(const auto& row, float target) const {
    const auto score = MeanSquaredError::operator()(row, target);
    row.set_gradient(0, 2.02 * (row[0] - target));
    return score;
  }
};

const float log_two = std::log(2.0F), log_three = std::log(3.0F);

}  // namespace

TEST_CASE("the CPU's losses, optimizers and sequences agree with the reference") { check_recipes(CpuDevice{}, 1e-4); }

TEST_CASE("each loss's gradient is its slope") {
  CHECK(check_loss(SoftmaxCrossEntropy{}, 2, 11).passed());
  for (const int label : {3, 7}) CHECK(check_loss(weighted_loss(), label, 11).passed());
  CHECK(check_loss(BinaryCrossEntropy{.class_weights = weighted_loss().class_weights}, 7, 11).passed());
  for (const int label : {0, 1}) CHECK(check_loss(BinaryCrossEntropy{}, label).passed());
  CHECK(check_loss(MultiLabelCrossEntropy{}, 0.3F).passed());
  CHECK(check_loss(MeanSquaredError{}, 0.3F).passed());
  CHECK(!check_loss(WrongSlope{}, 0.3F).passed());
}

TEST_CASE("losses follow their formulas") {
  Logits logits({log_three, 0});  // probabilities 3/4 and 1/4; alone, 3/4 and 1/2
  const float likely = 2 * log_two - log_three, unlikely = 2 * log_two;
  const auto labels = labels_of({0, 1, 7});
  const StepResult weighted = logits.step(SoftmaxCrossEntropy{.class_weights = {1, 3}, .ignored = 7}, labels);
  CHECK(float{weighted} == doctest::Approx((likely + 3 * unlikely) / 4));
  CHECK(weighted.accuracy() == doctest::Approx(0.5));
  CHECK(float{logits.step(SoftmaxCrossEntropy{.label_smoothing = 0.2}, labels_of({0}))} ==
        doctest::Approx(0.9 * likely + 0.1 * unlikely));
  CHECK(float{logits.step(BinaryCrossEntropy{}, labels_of({1}))} == doctest::Approx((unlikely + log_two) / 2));

  Logits one({log_three});
  const StepResult binary = one.step(BinaryCrossEntropy{.class_weights = {1, 3}}, labels_of({0, 1}));
  CHECK(float{binary} == doctest::Approx((unlikely + 3 * likely) / 4));
  CHECK(binary.accuracy() == doctest::Approx(0.5));
  CHECK(float{one.step(MultiLabelCrossEntropy{}, Tensor<float, Dynamic, 1>(1))} == doctest::Approx(unlikely));
  CHECK(float{one.step(MeanSquaredError{}, Tensor<float, Dynamic, 1>(3))} == doctest::Approx(log_three * log_three));
}

TEST_CASE("huge logits give a finite loss, and a batch in which nothing counts changes nothing") {
  Logits logits({500, -500, 0});
  CHECK(float{logits.step(SoftmaxCrossEntropy{}, labels_of({1}))} == doctest::Approx(1000));
  CHECK(float{logits.step(BinaryCrossEntropy{}, labels_of({1}))} == doctest::Approx((1000 + log_two) / 3));
  CHECK(float{logits.step(SoftmaxCrossEntropy{}, labels_of({-100, -100}))} == 0);
  CHECK(logits.change() == std::vector<float>(3, 0));
}

TEST_CASE("bad settings are refused by name") {
  Logits logits({0, 0});
  const auto labels = labels_of({0});
  CHECK_THROWS_WITH_AS(logits.step(weighted_loss(), labels),
                       "the loss has 11 class weights, but the network has 2 classes", Error);
  CHECK_THROWS_WITH_AS(logits.step(SoftmaxCrossEntropy{.class_weights = {1, -1}}, labels),
                       "a class weight cannot be -1", Error);
  CHECK_THROWS_WITH_AS(logits.step(SoftmaxCrossEntropy{.label_smoothing = 2}, labels), "label smoothing cannot be 2",
                       Error);
  CHECK_THROWS_WITH_AS(logits.step(SoftmaxCrossEntropy{}, labels, Optimizers{SGD{}}.on({"0.b"}, Adam{})),
                       doctest::Contains("names the layer '0.b', but no variable"), Error);
  CHECK_THROWS_WITH_AS(logits.step(SoftmaxCrossEntropy{}, labels, Optimizers{SGD{}}.on({""}, Adam{})),
                       doctest::Contains("the empty name"), Error);
  CHECK_THROWS_WITH_AS(logits.step(SoftmaxCrossEntropy{}, labels, Optimizers{SGD{}}.clip_values(1, {""})),
                       doctest::Contains("the empty name"), Error);
  CHECK_THROWS_WITH_AS(void(Optimizers{SGD{}}.on({}, Adam{})), doctest::Contains("at least one layer"), Error);
  CHECK_THROWS_WITH_AS(void(Optimizers{SGD{}}.accumulate(0)), doctest::Contains("over 0 steps"), Error);
  CHECK_THROWS_WITH_AS(void(Optimizers{SGD{}}.clip_norm(0)), "gradients cannot be clipped to 0", Error);
  CHECK_THROWS_WITH_AS(void(Optimizers{SGD{}}.average(1)), doctest::Contains("a decay between 0 and 1"), Error);
}

TEST_CASE("optimizers for each layer, decay and clipping follow their formulas") {
  Logits logits({1.5F, -2});  // the squared error's gradient is the logits themselves
  const Tensor<float, Dynamic, 2> zeros(1);
  const auto change = [&](const auto& optimizer) {
    logits.net.set_variable("0.weight", std::vector<float>{1, 1});
    logits.step(MeanSquaredError{}, zeros, optimizer);
    std::vector<float> values = logits.change();
    values.push_back(1 - logits.net.variable("0.weight")[0]);
    return values;
  };
  const Optimizers sgd{SGD{.learning_rate = 1}};
  CHECK(relative_error(change(AdaGrad{.learning_rate = 1, .initial_sum = 4}), std::array{0.6, -std::sqrt(0.5), 0.0}) <
        1e-6);
  CHECK(relative_error(change(AdamW{.learning_rate = 0.5, .weight_decay = 0.5}), std::array{0.5, -0.5, 0.25}) < 1e-6);
  CHECK(relative_error(change(sgd.clip_norm(0.5)), std::array{0.3, -0.4, 0.0}) < 1e-6);
  CHECK(relative_error(change(sgd.clip_norm(3)), std::array{1.5, -2.0, 0.0}) < 1e-6);
  CHECK(relative_error(change(sgd.clip_values(1.75)), std::array{1.5, -1.75, 0.0}) < 1e-6);
  CHECK(relative_error(change(sgd.clip_values(1, {"0.weight"})), std::array{1.5, -2.0, 0.0}) < 1e-6);
  const auto mixed = sgd.on({"0"}, Adam{.learning_rate = 0.25}).on({"0.weight"}, SGD{.learning_rate = 0.5, .l2 = 0.25});
  CHECK(relative_error(change(mixed), std::array{0.25, -0.25, 0.125}) < 1e-6);
  CHECK(logits.step(MeanSquaredError{}, zeros, mixed).regularisation() == doctest::Approx(0.25 * 0.875 * 0.875));
}

TEST_CASE("the moving average can stand in for the weights") {
  Logits logits({8});
  logits.net.set_variable("0.bias", logits.start);
  const auto optimizer = Optimizers{SGD{.learning_rate = 0.25}}.average(0.2);
  Trainer trainer{logits.net, MeanSquaredError{}, optimizer};
  const Tensor<float, Dynamic, 1> zeros(1);
  const auto bias = [&] { return logits.net.variable("0.bias")[0]; };
  trainer.hold_average(true);
  CHECK(bias() == 8);
  for (int step = 0; step < 2; ++step) trainer.step(zeros, zeros);  // 4, then 2
  for (int call = 0; call < 2; ++call) trainer.hold_average(true);
  CHECK(bias() == doctest::Approx(2.4));

  SUBCASE("gives way to the trained weights at the next step") {
    trainer.step(zeros, zeros);
    CHECK(bias() == 1);
  }
  SUBCASE("starts again from weights that are set while it is held") {
    logits.net.set_variable("0.bias", std::vector<float>{20});
    trainer.step(zeros, zeros);
    trainer.hold_average(true);
    CHECK(bias() == doctest::Approx(12));
  }
  SUBCASE("is in a checkpoint, beside the trained weights") {
    const ScratchFolder folder;
    trainer.save_checkpoint(folder / "checkpoint");
    Logits other({0});
    Trainer resumed{other.net, MeanSquaredError{}, optimizer};
    resumed.load_checkpoint(folder / "checkpoint");
    CHECK(other.net.variable("0.bias")[0] == 2);
    resumed.hold_average(true);
    CHECK(other.net.variable("0.bias")[0] == doctest::Approx(2.4));
  }
}

TEST_CASE("warm-up rises in a line, then hands over") {
  const WarmUp warm{.steps = 4, .then = StaircaseDecay{0.5, 2}};
  CHECK(std::array{warm(0), warm(3), warm(5), warm(6)} == std::array{0.25, 1.0, 1.0, 0.5});
}
