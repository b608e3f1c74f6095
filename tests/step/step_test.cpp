// What a step does beyond one forward and one backward pass, and how it lives in a host's process.
#include "lockstep/lockstep.hpp"
#include "support/child_process.hpp"
#include "support/research_models.hpp"
#include "support/trainer_cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {
using Stage = Residual<Sequential<Conv3d<3, 3, 3, 16>, BatchNorm, ReLU, Dropout<0.1>, Conv3d<1, 1, 1, 16>, GroupNorm<4>,
                                  GELU, StochasticDepth<0.2>>>;
template <class Each>
using Deep = Network<Input<4, 6, 6, 3>, Conv3d<1, 1, 1, 16>, Repeat<6, Each>, GlobalAvgPool, Dense<3>>;
using Plain = Network<Input<4, 6, 6, 3>, Conv3d<3, 3, 3, 4>, ReLU, Dense<5>, GlobalAvgPool, Dense<3>>;

template <class Net>
std::vector<float> change_from_start(const Net& net) {
  std::vector<float> change = values_of(net);
  std::ranges::transform(change, values_of(Net{}), change.begin(), std::minus{});
  return change;
}

/// The sum of its inputs, each times a variable of its own.
struct BlendOp {
  static constexpr std::string_view name = "Blend";
  static constexpr int input_count = Dynamic;
  static constexpr Array<std::string_view, 12> names{{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"}};

  constexpr Dims declare(ops::Declaration& declaration) const {
    for (int k = 0; k < declaration.input_count; ++k)
      declaration.add({names[k], {1}, ops::Role::bias, Initializer::constant(k + 1)});
    return declaration.inputs[0];
  }
  template <class Context>
  constexpr auto output(const Context& c, Index i) const {
    typename Context::Value total = 0;
    for (int k = 0; k < c.input_count; ++k) total += c.variables[k][0] * c.inputs[k][i];
    return total;
  }
  constexpr auto input_gradient(const auto& c, int k, Index i) const {
    return c.variables[k][0] * c.output_gradient[i];
  }
  template <class Context>
  constexpr auto variable_gradient(const Context& c, int k, Index /*element*/) const {
    typename Context::Value total = 0;
    for (Index i = 0; i < c.rows * c.output_shape.size(); ++i) total += c.output_gradient[i] * c.inputs[k][i];
    return total;
  }
};
}  // namespace

TEST_CASE("Recompute gives the same bits in less memory") {
  static_assert(Deep<Recompute<Stage>>::training_bytes(64) < Deep<Stage>::training_bytes(64) / 2);
  const SmallBatch batch(8);
  Deep<Stage> kept;
  Deep<Recompute<Stage>> again;
  Trainer first{kept, SoftmaxCrossEntropy{}, Adam{}};
  Trainer second{again, SoftmaxCrossEntropy{}, Adam{}};
  for (int step = 0; step < 3; ++step)
    CHECK(float{first.step(batch.clips, batch.labels)} == float{second.step(batch.clips, batch.labels)});
  CHECK(values_of(kept) == values_of(again));  // the running statistics too, which move once in a step
  CHECK(second.memory_bytes(256) < first.memory_bytes(256) * 6 / 10);
}

TEST_CASE("accumulated steps on a plain trainer equal one step on all their samples") {
  const SmallBatch whole(10);
  const auto part = [&](auto& trainer, Index first, Index size) {
    trainer.step(TensorView<const float, Dynamic, 4, 6, 6, 3>(whole.clips.data() + first * 432, size),
                 TensorView<const int, Dynamic>(whole.labels.data() + first, size));
  };
  Plain in_parts, at_once;
  Trainer accumulating{in_parts, SoftmaxCrossEntropy{}, Optimizers{SGD{0.1, 0.9}}.accumulate(3)};
  Trainer single{at_once, SoftmaxCrossEntropy{}, SGD{0.1, 0.9}};
  for (int update = 0; update < 2; ++update) {
    part(accumulating, 0, 5), part(accumulating, 5, 1);
    CHECK(relative_error(change_from_start(in_parts), change_from_start(at_once)) < 1e-4);
    part(accumulating, 6, 4), part(single, 0, 10);
    CHECK(relative_error(change_from_start(in_parts), change_from_start(at_once)) < 1e-4);
  }
  CHECK(values_of(in_parts) != values_of(Plain{}));
}

TEST_CASE("optimizers built in a loop give each layer its own rate") {
  const SmallBatch batch(4);
  Plain decayed, uniform;
  const Plain start;
  Optimizers optimizers{SGD{1}};
  for (const int layer : {0, 2, 4}) optimizers = optimizers.on({std::to_string(layer)}, SGD{std::pow(0.5, 4 - layer)});
  Trainer{decayed, SoftmaxCrossEntropy{}, optimizers}.step(batch.clips, batch.labels);
  Trainer{uniform, SoftmaxCrossEntropy{}, SGD{1}}.step(batch.clips, batch.labels);
  for (const int layer : {0, 2, 4}) {
    const std::string key = fmt::format("{}.bias", layer);
    const auto change = [&](const Plain& net) { return net.variable(key)[0] - start.variable(key)[0]; };
    CHECK(change(decayed) / change(uniform) == doctest::Approx(std::pow(0.5, 4 - layer)).epsilon(1e-3));
  }
}

TEST_CASE("each of several losses is reported under its name, and the total has their weights") {
  const SmallBatch batch(4);
  const Tensor<float, Dynamic, 4> boxes(4);
  TwoHeadNet net;
  const auto [logits, predicted] = net(batch.clips);
  const StepResult result = Trainer{net, two_losses(), SGD{}}.step(batch.clips, std::tie(batch.labels, boxes));
  const std::vector<LossResult> each = result.losses();
  REQUIRE(each.size() == 2);
  CHECK((each[0].name == "label" && each[1].name == "box"));
  double distance = 0;
  for (const float value : predicted) distance += std::abs(value) / 16.0;
  CHECK(each[1].loss == doctest::Approx(distance));
  CHECK(float{result} == doctest::Approx(each[0].loss + 0.5 * distance));
}

TEST_CASE("an operation of a user's own can have any number of inputs and variables") {
  using Four = Dense<4>;
  using Net = Network<Input<4>, Branches<Identity, Tanh, Four, Four, Four, Four, Four, Four, Four, Four, Four, Sigmoid>,
                      Apply<BlendOp>>;
  CHECK(check_gradients<Net>().passed());
  Network<Input<1>, Branches<Identity, Identity, Identity, Identity, Identity, Identity, Identity, Identity, Identity>,
          Apply<BlendOp>>
      net;
  Tensor<float, Dynamic, 1> x(1);
  x[0] = 2;
  CHECK(net(x)[0] == 2 * 45);
}

TEST_CASE("an unknown layer's name is refused, and a known one may be a temporary") {
  Network<Input<4>, Named<"a name too long for a string's own buffer", Dense<3>>, Dense<2>> net;
  const Tensor<float, Dynamic, 4> x(2);
  const auto predictions =
      make_predictions(CpuDevice{}, net.model(), KernelMakers<cpu::Backend>::of<decltype(net)::Root>());
  std::vector<float> output(6);
  const auto predict = [&](const std::string& layer) {
    predictions->predict_all(net.inputs(x), layer, std::array{output.data()});
  };
  for (int call = 0; call < 2; ++call) predict("a name too long for a string's own buffer");
  CHECK(output[5] == net.variable("a name too long for a string's own buffer.bias")[2]);
  CHECK_THROWS_WITH_AS(predict("nothing"), doctest::Contains("nothing"), Error);
}

TEST_CASE("a child of fork can train, predict and destroy what its parent made") {
  const SmallBatch batch(12);
  auto net = std::make_unique<SmallNet>();
  auto trainer = std::make_unique<Trainer<SmallNet>>(*net, SoftmaxCrossEntropy{}, SGD{}, CpuDevice{3});
  SmallNet other;
  auto parallel =
      std::make_unique<Trainer<SmallNet>>(Parallel<ThreadAllReduce, 2>::wrap(other, SoftmaxCrossEntropy{}, SGD{}));
  trainer->step(batch.clips, batch.labels), parallel->step(batch.clips, batch.labels);
  const auto logits = (*net)(batch.clips);
  CHECK(holds_in_child([&] {
    const bool same = relative_error((*net)(batch.clips), logits) == 0;
    const bool trains = std::isfinite(float{trainer->step(batch.clips, batch.labels)});
    const bool refused = throws_with("did not survive fork", [&] { parallel->step(batch.clips, batch.labels); });
    parallel.reset(), trainer.reset(), net.reset();
    return same && trains && refused;
  }));
  CHECK(std::isfinite(float{parallel->step(batch.clips, batch.labels)}));
}

TEST_CASE("the memory of a process's replicas adds up") {
  SmallNet net, other;
  const Index alone = Trainer{net, SoftmaxCrossEntropy{}, SGD{}, CpuDevice{1}}.memory_bytes(1000);
  CHECK(Parallel<ThreadAllReduce, 4>::wrap(other, SoftmaxCrossEntropy{}, SGD{}).memory_bytes(4000) >= 4 * alone);
}
