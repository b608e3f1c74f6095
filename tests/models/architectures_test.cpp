// bench/peers/check_pretrained.py compares whole models with their packages. These tests need no PyTorch.
#include "lockstep/lockstep.hpp"
#include "support/layer_cases.hpp"

using namespace lockstep;
using namespace lockstep::models;

// As the packages count them.
static_assert(ViTSmall<>::parameter_count == 22'050'664);
static_assert(DinoV2Small<>::parameter_count == 22'441'192);
static_assert(ConvNeXtTiny<>::parameter_count == 28'589'128);
static_assert(MobileNetV3Small<>::parameter_count == 2'542'856);
static_assert(X3dS<>::parameter_count == 3'794'274);
static_assert(X3dL<>::parameter_count == 6'153'384);
static_assert(SlowFastR50<>::parameter_count == 34'566'488);
static_assert(VideoMaeSmall<>::parameter_count == 22'033'936);
static_assert(MViTv2S<>::parameter_count == 34'537'744);
static_assert(TsmResNet50<1000>::parameter_count == 25'557'032);

namespace {
/// A `Repeat` counts equal copies without walking them, and must get what the copies written out give.
template <class Inner>
constexpr bool repeat_counts_every_copy() {
  constexpr const graph::Census& repeated = graph::census_of<Sequential<Input<4, 3>, Repeat<4, Inner>>>;
  constexpr const graph::Census& written = graph::census_of<Sequential<Input<4, 3>, Inner, Inner, Inner, Inner>>;
  return repeated.parameters == written.parameters && repeated.trained == written.trained &&
         repeated.stored == written.stored && repeated.activations == written.activations &&
         repeated.outputs[0] == written.outputs[0];
}
static_assert(repeat_counts_every_copy<Sequential<Dense<5>, Frozen<BatchNorm>>>());
static_assert(repeat_counts_every_copy<Recompute<Sequential<Dense<7>, ReLU, Dense<3>>>>());
static_assert(repeat_counts_every_copy<Concat<Identity, Dense<2>>>());

constexpr int side = 12;

/// Noisy volumes, each with a ball of class 1 that is bright in channel 0, and a cube of class 2 that is dark in it.
struct Volumes {
  Tensor<float, Dynamic, side, side, side, 2> voxels;
  Tensor<int, Dynamic, side, side, side> labels;

  Volumes(Index count, Random random) : voxels(count), labels(count) {
    test::fill_normal(voxels, random);
    for (Index i = 0; i < labels.size(); ++i) {
      const Random centres = random.fork(i / side / side / side);
      Index from_ball = 0, from_cube = 0;
      for (Index axis = 0, place = i; axis < 3; ++axis, place /= side) {
        const Index offset = place % side - 3 - centres.below(axis, side - 6);
        from_ball += offset * offset;
        from_cube = std::max(from_cube, std::abs(place % side - 2 - centres.below(3 + axis, side - 4)));
      }
      labels[i] = from_ball <= 10 ? 1 : from_cube <= 2 ? 2 : 0;
      voxels[2 * i] += labels[i] == 1 ? 2.0F : labels[i] == 2 ? -2.0F : 0.0F;
    }
  }
};
}  // namespace

TEST_CASE("the published models' blocks agree with the reference") {
  for (const test::LayerCase& each : test::block_cases()) {
    INFO(each.name);
    test::Comparison(each.make(), 2).check(CpuDevice{2}, 1e-4);
  }
}

TEST_CASE("MViT's stochastic depth grows from block to block") {
  std::map<std::string, double> rates;
  for (const graph::Node& node : graph::build<MViTv2S<>::Root>({}).nodes) {
    if (const auto* drop = node.as<ops::DropRow>()) rates[node.name] = drop->rate;
  }
  REQUIRE(rates.size() == 16);
  for (int block = 0; block < 16; ++block)
    CHECK(rates.at(fmt::format("blocks.{}", block)) == doctest::Approx(0.2 * block / 15));
}

TEST_CASE("the 3-D U-Net learns generated volumes with the Dice loss") {
  UNet3d<3, 2, side, side, side, UNet3dFeatures<8, 2>> net;
  Trainer trainer{net, DiceLoss{}, Adam{.learning_rate = 0.02}};
  for (Index step = 0; step < 100; ++step) {
    const Volumes batch(2, Random(1).fork(step));
    trainer.step(batch.voxels, batch.labels);
  }

  const Volumes held_out(8, Random(2));
  const auto logits = net(held_out.voxels);
  Array<double, 3> overlap{}, total{};
  for (Index i = 0; i < held_out.labels.size(); ++i) {
    const float* scores = logits.data() + 3 * i;
    const Index predicted = std::max_element(scores, scores + 3) - scores;
    overlap[predicted] += predicted == held_out.labels[i] ? 1 : 0;
    ++total[predicted], ++total[held_out.labels[i]];
  }
  for (int label = 0; label < 3; ++label) CHECK(2 * overlap[label] / total[label] > 0.9);
}

TEST_CASE("the temporal head learns the order of frames, and leaves padding out") {
  Network<Input<Dynamic, 4>, TemporalTransformer<16, 2, 1>, Dense<2>> net;
  // Each clip has the same two marked frames. Its class says which comes first.
  constexpr int frames = 6, batch = 32;
  Tensor<float, Dynamic, Dynamic, 4> clips(batch, frames);
  Tensor<int, Dynamic> labels(batch);
  const auto draw = [&](Random random) {
    test::fill_normal(clips, random);
    for (Index clip = 0; clip < batch; ++clip) {
      const Index first = random.fork(1).below(clip, frames / 2), second = first + frames / 2;
      labels[clip] = static_cast<int>(clip % 2);
      clips[(clip * frames + first) * 4 + labels[clip]] += 10;
      clips[(clip * frames + second) * 4 + 1 - labels[clip]] += 10;
    }
  };
  Trainer trainer{net, SoftmaxCrossEntropy{}, Adam{.learning_rate = 0.01}};
  for (Index step = 0; step < 200; ++step) draw(Random(1).fork(step)), trainer.step(clips, labels);

  draw(Random(2));
  const auto logits = net(clips);
  int right = 0;
  for (Index clip = 0; clip < batch; ++clip) right += (logits[2 * clip + 1] > logits[2 * clip]) == (labels[clip] == 1);
  CHECK(right >= 29);

  const std::vector<Index> lengths(batch, 4);
  const auto padded = net(Padded{clips, lengths});
  const auto cut = net(TensorView<const float, Dynamic, Dynamic, 4>(clips.data(), 1, 4));
  CHECK(test::relative_error(std::span(padded.data(), 2), cut) < 1e-5);
}
