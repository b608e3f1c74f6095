// What a resumed run makes of a data set that has changed.
#pragma once

#include "run/fixtures.hpp"

namespace lockstep::test {

struct ChangingVideos : Runs {
  const VideoSet whole = videos.train;

  /// Makes the training set anew. `place(i)` adds what stands for video `i`, and says whether it has done so.
  void change(const std::function<bool(Index)>& place) {
    videos.train = {};
    videos.skipped.clear();
    for (Index i = 0; i < whole.size(); ++i) {
      if (!place(i)) videos.train.add(whole.video(i), whole.label(i));
    }
  }

  void skip(Index bad) {
    change([&](Index i) {
      if (i == bad)
        videos.skipped.push_back({whole.name(i), Subset::train, whole.label(i), whole.name(i) + ": broken"});
      return i == bad;
    });
  }

  nlohmann::json left_out() const { return nlohmann::json::parse(contents(options.out / "run.json"))["skipped"]; }
};

TEST_CASE_FIXTURE(ChangingVideos, "a run names the first video that differs") {
  fit();
  const auto before = files();
  const auto refused = [&](const char* cause, const std::function<void()>& in_place_of_video_5) {
    change([&](Index i) { return i == 5 && (in_place_of_video_5(), true); });
    CHECK_THROWS_WITH_AS(fit(), Contains(cause), Error);
    CHECK((files() == before));
  };
  const auto other = [&](const char* name) {
    return std::make_shared<MemoryVideo>(name, pixels.front(), PictureSize{12, 12}, 25);
  };
  refused("another data set (5 has other contents)", [&] { videos.train.add(other("5"), 1); });
  refused("5 was labelled 'up', and is now 'down'", [&] { videos.train.add(whole.video(5), 0); });
  refused("5 is no longer in the training set", [] {});
  refused("extra is new in the training set", [&] {
    videos.train.add(whole.video(5), 1);
    videos.train.add(other("extra"), 0);
  });
}

TEST_CASE_FIXTURE(MovingSquares, "a fingerprint covers the videos' contents") {
  Videos other{.class_names = videos.class_names};
  videos = other;
  videos.train.add(std::make_shared<MemoryVideo>("a", pixels.front(), PictureSize{12, 12}, 25), 0);
  other.train.add(std::make_shared<MemoryVideo>("a", pixels.back(), PictureSize{12, 12}, 25), 0);
  CHECK(videos.fingerprint() != other.fingerprint());
}

TEST_CASE_FIXTURE(ChangingVideos, "a run goes on without a video that has gone bad, and records it") {
  EachStep stop([](RunState& run) { run.wants_stop = run.step >= 16; });
  options.callbacks = {&stop};
  const FitResult first = fit();
  REQUIRE(first.stopped);
  options.callbacks.clear();

  skip(5);  // 32 videos make an epoch of 4 steps, so 4 epochs would be fewer than are done
  CHECK(fit().steps == 20);
  nlohmann::json entry{
      {"set", "training"}, {"name", "5"}, {"label", "up"}, {"cause", "5: broken"}, {"from_step", first.steps}};
  CHECK(left_out() == nlohmann::json::array({entry}));
  CHECK(metrics()["skipped"] == left_out());
  fit();
  CHECK(left_out().size() == 1);

  change([&](Index i) {
    if (i == 5) videos.train.add(std::make_shared<MemoryVideo>("5", pixels.front(), PictureSize{12, 12}, 25), 1);
    return i == 5;
  });
  CHECK_THROWS_WITH_AS(fit(), Contains("5 has other contents"), Error);

  skip(-1);
  options.epochs = 5;
  CHECK(fit().steps == 25);
  entry["until_step"] = 20;
  CHECK(left_out() == nlohmann::json::array({entry}));
}

TEST_CASE_FIXTURE(ChangingVideos, "a video that was unreadable from the start may be mended") {
  skip(0);
  CHECK(fit().steps == 16);
  skip(-1);
  CHECK(fit().steps == 16);
  CHECK(left_out()[0]["until_step"] == 16);
  CHECK(contents(options.out / "samples.json").find(R"(["training","0","down",)") != std::string::npos);
}

}  // namespace lockstep::test
