// A run folder as the last release wrote it, with run.json and checkpoints of format 1. `format_1/` is that release's
// `Released::fit` below, for 2 epochs. Never write it anew.
#pragma once

#include "infer/predictor_choice_cases.hpp"
#include "weights/weight_file_cases.hpp"

namespace lockstep::test {

struct Released : Runs {
  template <class Convolution>
  using With = Network<Input<Dynamic, 12, 12, 3>, Convolution, BatchNorm, ReLU, GlobalAvgPool, Dense<Dynamic>>;
  using Net = With<Conv3d<3, 3, 3, 4>>;
  using Dilated = With<Conv3d<3, 3, 3, 4, Dilation<2>>>;

  Released() {
    copy(Path(LOCKSTEP_TESTS "/run/format_1"), options.out, std::filesystem::copy_options::recursive);
    videos.options.flip = true;
    videos.options.normalisation = {{0.1F, 0.2F, 0.3F}, {0.5F, 0.25F, 0.125F}};
    options.epochs = 2;
    options.checkpoints = {.keep = 2, .every_steps = 7};
  }

  template <class Kind = Net>
  FitResult resume() const {
    Kind net{{.classes = 2}};
    return Trainer{net, SoftmaxCrossEntropy{}, Adam{.learning_rate = 0.03}, one_thread}.fit(videos, options);
  }

  /// For the first video, which the release gave the probability below.
  template <class... Nets>
  double predict() const {
    return first_class(Predictor::open<Nets...>(options.out, {}, one_thread).classify(*videos.train.video(0)));
  }
  static constexpr double released_probability = 0.43491195;
};

TEST_CASE_FIXTURE(Released, "a released run predicts as it did, with the very type if that is among those given") {
  using Static = Network<Input<4, 12, 12, 3>, Conv3d<3, 3, 3, 4>, BatchNorm, ReLU, GlobalAvgPool, Dense<2>>;
  CHECK(predict<Static>() == doctest::Approx(released_probability));
  CHECK(predict<Dilated, Net>() == doctest::Approx(released_probability));
}

TEST_CASE_FIXTURE(Released, "a released run's files take their normalisation from its run.json") {
  for (const Path& file :
       {options.out / "model.safetensors", checkpoint(7), options.out / "checkpoints/best.safetensors"}) {
    Net net{{.classes = 2}};
    net.load(file);
    const ByteClips clips;
    check_near(net(clips.bytes), net(clips.floats(videos.options.normalisation)));
  }
}

TEST_CASE_FIXTURE(Released, "a released run resumes to the model that the release reached, and becomes format 2") {
  const std::string released_model = model();
  remove(checkpoint(10));
  Index trained = 0;
  EachStep counter([&](RunState& /*run*/) { ++trained; });
  options.callbacks = {&counter};
  CHECK(resume().loss == doctest::Approx(0.68606891));
  CHECK(trained == 3);
  CHECK(predict<Net>() == doctest::Approx(released_probability).epsilon(1e-3));
  CHECK((contents(options.out / "earlier/1/model.safetensors") == released_model));
  CHECK(read_run(options.out).format == 2);
  CHECK_THROWS_WITH_AS(predict<Dilated>(), Contains("dilation"), Error);
  options.epochs = 3;
  CHECK(resume().steps == 15);
}

TEST_CASE_FIXTURE(Released, "a released run refuses what the release refused") {
  const auto before = files();
  CHECK_THROWS_WITH_AS(resume<Dilated>(), Contains("another model"), Error);
  std::swap(videos.test, videos.validation);
  CHECK_THROWS_WITH_AS(resume(), Contains("another data set"), Error);
  CHECK((files() == before));
}

}  // namespace lockstep::test
