// A predictor sees a stream as the loader sees a video.
#pragma once

#include "lockstep/train/predictor.hpp"
#include "run/fixtures.hpp"

namespace lockstep::test {

inline constexpr PictureSize camera{31, 20};

inline std::vector<std::uint8_t> noise(Index frames) {
  std::vector<std::uint8_t> bytes(detail::to_size(frames * camera.bytes()));
  for (Index i = 0; i < std::ssize(bytes); ++i)
    bytes.data()[i] = static_cast<std::uint8_t>(Random(3).below(i / 400, 100 + i % 3 * 70));
  return bytes;
}

inline double first_class(const Prediction& prediction) {
  return std::ranges::min(prediction.classes, {}, &ClassProbability::label).probability;
}

/// The first class's probability for the video's first clip, sampled as the loader does, over crops at the corners.
inline double mean_over_crops(const Runs& runs, const VideoSource& video) {
  const VideoOptions& options = runs.videos.options;
  const PictureSize crop{12, 12}, size = resized_size(camera, crop, options);
  std::vector<Index> frames = window_frames(video.info().timeline, options, 4, 0);
  frames.resize(4, Index{frames.back()});
  Classifier net{{.classes = 2}};
  net.load(runs.options.out / "model.safetensors");
  double mean = 0;
  for (const Framing framing : {Framing{0, 0}, Framing{0, 1}, Framing{1, 0}, Framing{1, 1}}) {
    Tensor<std::uint8_t, Dynamic, 4, 12, 12, 3> clip(1);
    for (std::uint8_t* out = clip.data(); const Index frame : frames) {
      video.read({&frame, 1}, size,
                 [&](Index /*frame*/, PictureView picture) { crop_frame(picture, crop, framing, out); });
      out += crop.bytes();
    }
    mean += probabilities({net(clip).data(), 2}, "")[0] / 4;
  }
  return mean;
}

TEST_CASE_FIXTURE(Runs, "a predictor gives the network's mean over crops that cover the frame") {
  Index frames = 30;
  SUBCASE("by stride") { videos.options = {.stride = 2, .normalisation = {.per_frame = true}}; }
  SUBCASE("by time") { videos.options = {.fps = 9, .short_side = 14, .normalisation = {.mean = {0.1F, 0.3F, 0.6F}}}; }
  SUBCASE("faster than the camera") { videos.options = {.fps = 40}; }
  SUBCASE("for a video shorter than a clip") { videos.options = {.fps = 9}, frames = 4; }
  SUBCASE("for one frame") { videos.options = {.fps = 9}, frames = 1; }
  fit();
  const std::vector<std::uint8_t> rgb = noise(frames);
  const MemoryVideo video("noise", rgb, camera, 25);
  const double expected = mean_over_crops(*this, video);

  Predictor predictor = Predictor::open<Wide<4>, Classifier>(options.out, {}, one_thread);
  for (const PixelFormat format : {PixelFormat::rgb, PixelFormat::bgr}) {
    std::vector<double> windows;
    constexpr Index stride = camera.row_bytes() + 7;
    for (Index frame = 0; frame < frames; ++frame) {
      std::vector<std::uint8_t> rows(stride * camera.height);
      for (Index i = 0; i < camera.bytes(); ++i) {
        const Index x = i % camera.row_bytes(), swap = format == PixelFormat::bgr ? 2 - 2 * (x % 3) : 0;
        rows.data()[i / camera.row_bytes() * stride + x + swap] = rgb.data()[frame * camera.bytes() + i];
      }
      const auto window =
          predictor.push({1.7e9 + static_cast<double>(frame) / 25, format, camera, rows.data(), stride});
      if (window) windows.push_back(first_class(*window));
    }
    const Prediction whole = predictor.classify(video);
    if (frames == 30) {
      CHECK(first_class(predictor.finish()) == doctest::Approx(first_class(whole)).epsilon(1e-5));
    } else {
      CHECK_THROWS_WITH_AS(predictor.finish(), Contains("the stream filled no window of 4 frames at 9 a second"),
                           Error);
    }
    CHECK((windows.size() > 1) == (frames == 30));
    CHECK((windows.empty() ? first_class(whole) : windows[0]) == doctest::Approx(expected).epsilon(1e-5));
    CHECK(whole.classes[0].probability >= 0.5);
    CHECK(whole.classes[0].probability + whole.classes[1].probability == doctest::Approx(1));
    CHECK(whole.classes[0].name == videos.class_names.data()[whole.classes[0].label]);
  }
}

TEST_CASE("NV12 follows its colour matrix and range") {
  // Three rows of five pixels, 8 bytes apart, and then two rows of chroma.
  const auto colour = [](std::array<std::uint8_t, 3> yuv, LumaWeights colours, bool full_range) {
    std::array<std::uint8_t, 40> bytes{};
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = i % 8 > 5 ? 0 : yuv[i < 24 ? 0 : 1 + i % 2];
    const CameraFrame frame{0, PixelFormat::nv12, {5, 3}, bytes.data(), 8, nullptr, 0, colours, full_range};
    const Picture picture = resize(frame, {40, 2});
    return std::vector<int>(picture.rgb.end() - 3, picture.rgb.end());
  };
  CHECK(colour({100, 90, 180}, bt601, false) == std::vector{181, 70, 21});
  CHECK(colour({100, 90, 180}, bt709, false) == std::vector{191, 78, 18});
  CHECK(colour({100, 90, 180}, bt601, true) == std::vector{173, 76, 33});
}

TEST_CASE_FIXTURE(Runs, "a predictor names what it cannot take, and goes on") {
  videos.options = {.fps = 25};
  CHECK_THROWS_WITH_AS(Predictor::open<Classifier>(options.out), Contains("run.json"), Error);
  fit();
  CHECK_THROWS_WITH_AS(Predictor::open<Wide<4>>(options.out), Contains("holds another network"), Error);
  Predictor predictor = Predictor::open<Classifier>(options.out, {}, one_thread);
  const std::vector<std::uint8_t> rgb = noise(1);
  const auto push = [&](double seconds, Index stride = 0) {
    return predictor.push({seconds, PixelFormat::rgb, camera, rgb.data(), stride});
  };
  CHECK_THROWS_WITH_AS(predictor.finish(), Contains("no frames"), Error);
  CHECK(!push(5));
  CHECK_THROWS_WITH_AS(push(4), Contains("cannot follow"), Error);
  CHECK_THROWS_WITH_AS(push(NAN), Contains("cannot be nan"), Error);
  CHECK_THROWS_WITH_AS(push(6, 31), Contains("rows of 93 bytes"), Error);
  CHECK_THROWS_WITH_AS(predictor.push({6, PixelFormat::nv12, camera}), Contains("no pixels"), Error);
  for (int frame = 1; frame <= 4; ++frame) CHECK(push(5 + frame / 25.0).has_value() == (frame == 4));
  for (int frame = 0; frame <= 4; ++frame) CHECK(push(1000 + frame / 25.0).has_value() == (frame == 4));  // after a gap
  CHECK(!push(1e12));
  const Prediction whole = predictor.finish();
  CHECK(whole.start == 5);
  CHECK(whole.end == 1000.12);
}

TEST_CASE_FIXTURE(Runs, "a stream whose times are unset or in milliseconds has no answer") {
  videos.options = {.fps = 12.5};
  fit();
  Predictor predictor = Predictor::open<Classifier>(options.out, {}, one_thread);
  const std::vector<std::uint8_t> rgb = noise(1);
  const auto push = [&](double seconds) { return predictor.push({seconds, PixelFormat::rgb, camera, rgb.data()}); };
  const auto stream = [&](int frames, double period) {
    predictor.reset();
    int answers = 0;
    for (int frame = 0; frame < frames; ++frame) answers += push(frame * period) ? 1 : 0;
    CHECK(answers == 0);
  };
  for (const auto& [period, cause] :
       std::map<double, const char*>{{0, "set each CameraFrame's .seconds"}, {40, "is .seconds in milliseconds?"}}) {
    stream(10, period);
    CHECK_THROWS_WITH_AS(predictor.finish(), Contains(cause), Error);
    const double apart = period;
    CHECK_THROWS_WITH_AS(stream(100, apart), Contains(cause), Error);
  }
  for (int frame = 1; frame <= 10; ++frame) push(640 + frame / 25.0);  // right times, after the frame that was refused
  CHECK(predictor.finish().start == 640.04);
}

}  // namespace lockstep::test
