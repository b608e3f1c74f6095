// Fine-tuning's parts: training on features that are computed once, the warm-up, and layer-wise decay.
#include "lockstep/models/classifier.hpp"
#include "lockstep/models/frozen_norms.hpp"
#include "lockstep/optim/layerwise_decay.hpp"
#include "lockstep/train/clip_trainer.hpp"
#include "lockstep/train/predictor.hpp"
#include "run/fixtures.hpp"
#include "support/numbers.hpp"

namespace lockstep::test {
namespace {

struct SmallBackbone : Splice<Named<"conv", Conv2d<3, 3, 4, Stride<2>, Pad<1>>>, Named<"bn", BatchNorm>, ReLU,
                              AvgPool2d<1, 6>, Flatten> {
  static constexpr Dims sample{12, 12, 3};
  static constexpr std::string_view head = "top.1";
};
using Averaging = models::FrozenClassifier<SmallBackbone>;
using Temporal = models::FrozenTemporalClassifier<SmallBackbone>;

/// Counts the frames that it decodes.
struct CountedVideo : VideoSource {
  CountedVideo(std::shared_ptr<const VideoSource> video, std::atomic<Index>& count)
      : VideoSource(with_version(video->info())), video(std::move(video)), count(count) {}

  static VideoInfo with_version(VideoInfo info) {
    info.version = info.name;
    return info;
  }
  void decode(std::span<const Index> frames, PictureSize size, const FrameSink& sink) const override {
    count += std::ssize(frames);
    video->read(frames, size, sink);
  }

  std::shared_ptr<const VideoSource> video;
  std::atomic<Index>& count;
};

struct FeatureRuns : Runs {
  std::atomic<Index> decoded = 0;
  Index windows = 2;
  int replicas = 1;

  FeatureRuns() {
    videos.options.crop = Crop::centre;
    videos.cache = std::make_shared<FrameCache>(CacheOptions{.memory_bytes = 0});
    options.test_windows = 3;
    for (VideoSet* set : {&videos.train, &videos.validation, &videos.test}) {
      const VideoSet plain = std::exchange(*set, {});
      for (Index i = 0; i < plain.size(); ++i)
        set->add(std::make_shared<CountedVideo>(plain.video(i), decoded), plain.label(i));
    }
  }

  ClipTrainer trainer_of(const Model& model) const {
    return {model, {options.frames, 12, 12, 3}, [&](const Model& own) {
              const Recipe recipe = Recipe::of(SoftmaxCrossEntropy{}, Adam{});
              const Makers<CpuDevice::Backend> built_in;
              if (replicas == 1) return make_learner(one_thread, own, recipe, built_in);
              return Parallel<ThreadAllReduce, Dynamic>::make_learner(own, recipe, built_in, {.replicas = replicas});
            }};
  }

  template <class Net = Averaging>
  FitResult fit_on_features() const {
    return trainer_of(NetworkType::of<Net>().model({.classes = 2})).fit(FixedClips{videos, windows}, options);
  }
};

}  // namespace

TEST_CASE_FIXTURE(FeatureRuns, "a frozen backbone sees each clip once, and a resumed run needs none again") {
  std::atomic<bool> stop = false;
  EachStep stopper([&](RunState& run) { stop = run.step == 5; });
  options.callbacks = {&stopper};
  options.stop = &stop;
  REQUIRE(fit_on_features().stopped);
  SUBCASE("with the stored features") {
    CHECK(fit_on_features().steps == 4 * 9);
    CHECK(decoded == (33 * 2 + 22 * 3) * 4);
  }
  SUBCASE("or without them") {
    remove_all(options.out / "features");
    CHECK(fit_on_features().steps == 4 * 9);
  }
  FeatureRuns undisturbed;
  undisturbed.fit_on_features();
  CHECK((model() == undisturbed.model()));

  windows = 3;
  CHECK_THROWS_WITH_AS(fit_on_features(), Contains("'feature_windows' was 2"), Error);
}

TEST_CASE_FIXTURE(FeatureRuns, "training on features is training on the clips") {
  options.frames = 6;  // the whole video, so that the clips' run draws the same ones
  options.out.clear();
  windows = 1;
  SUBCASE("on one replica") {}
  SUBCASE("on two") { replicas = 2; }
  const Temporal on_features{{.classes = 2}};
  const FitResult result = trainer_of(on_features.model()).fit(FixedClips{videos, windows}, options);
  Temporal on_clips{{.classes = 2}};
  const FitResult expected = Trainer{on_clips, SoftmaxCrossEntropy{}, Adam{}, one_thread}.fit(videos, options);
  CHECK(result.loss == doctest::Approx(expected.loss).epsilon(1e-4));
  CHECK(result.held_out.accuracy == expected.held_out.accuracy);
  CHECK(relative_error(on_features.variable("top.1.weight"), on_clips.variable("top.1.weight")) < 1e-4);
}

TEST_CASE_FIXTURE(FeatureRuns, "a temporal head learns the order of frames from features, and its run predicts") {
  options.epochs = 20;
  CHECK(fit_on_features<Temporal>().held_out.accuracy > 0.9);
  const std::array types{NetworkType::of<Averaging>(), NetworkType::of<models::TemporalClassifier<SmallBackbone>>()};
  Predictor predictor = Predictor::open_among(options.out, types);
  for (const Index video : {0, 1})
    CHECK(predictor.classify(*videos.train.video(video)).classes[0].label == videos.train.label(video));
  CHECK_THROWS_WITH_AS(Predictor::open_among(options.out, std::span(types).first(1)), Contains("another network"),
                       Error);
}

TEST_CASE_FIXTURE(FeatureRuns, "features are refused for a backbone that learns, and for augmented clips") {
  CHECK_THROWS_WITH_AS(fit_on_features<models::Classifier<SmallBackbone>>(), Contains("first layers are Frozen"),
                       Error);
  videos.options.flip = true;
  CHECK_THROWS_WITH_AS(fit_on_features(), Contains("cannot be augmented"), Error);
}

TEST_CASE("a network's type as a value has the name that its runs record") {
  using Thawed = WithFrozenNorms<models::Classifier<SmallBackbone>>;
  CHECK(std::string(NetworkType::of<Averaging>().name) == typeid(Averaging).name());
  CHECK(std::string(NetworkType::of<Thawed>().name) == typeid(Thawed).name());
}

TEST_CASE_FIXTURE(Runs, "the rate rises over a share of the run, which can still be extended") {
  struct Rates : Callback {
    void on_step(RunState& /*run*/, const StepSummary& step) override { seen.push_back(step.learning_rate); }
    std::vector<double> seen;
  } rates;
  options.callbacks = {&rates};
  options.warm_up = 0.2;
  fit({}, 0.04);
  CHECK(rates.seen[0] == doctest::Approx(0.01));
  CHECK(rates.seen[3] == doctest::Approx(0.04));
  CHECK(rates.seen[12] == doctest::Approx(0.02));
  options.epochs = 5;
  CHECK(fit({}, 0.04).steps == 25);
  CHECK_THROWS_WITH_AS(fit(ConstantRate{}), Contains("takes no warm_up"), Error);
}

TEST_CASE("layer-wise decay lowers the rate towards the input") {
  const Network<Input<2>, Frozen<Dense<2>>, Dense<2>, Dense<2>, Named<"head", Dense<2>>> net;
  const auto& variables = net.model().weights->variables();
  const auto groups =
      with_layerwise_decay(AdamW{.learning_rate = 1}, variables, {.factor = 0.5, .groups = 2, .head = {"head"}})
          .settings.groups;
  REQUIRE(groups.size() == 3);
  CHECK(groups[0].learning_rate == 1);
  CHECK(groups[1].layers == LayerNames{"2.weight", "2.bias"});
  CHECK(groups[1].learning_rate == 0.5);
  CHECK(groups[2].layers == LayerNames{"1.weight", "1.bias"});
  CHECK(groups[2].learning_rate == 0.25);
  CHECK_THROWS_WITH_AS(with_layerwise_decay(AdamW{}, variables, {.factor = 0}), Contains("layer-wise decay"), Error);
}

}  // namespace lockstep::test
