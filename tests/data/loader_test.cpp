// The loader's batches. The cases of its parts share this unit.
#include <set>

#include "data/cache_cases.hpp"
#include "data/counting_videos.hpp"
#include "data/framing_cases.hpp"
#include "data/sampling_cases.hpp"
#include "support/child_process.hpp"

using namespace lockstep;
using namespace lockstep::test;

constexpr std::size_t frame_bytes = std::size_t{6} * 6 * 3, clip_bytes = 4 * frame_bytes;

TEST_CASE("evaluation keeps the order, spaces its windows evenly and crops the centre") {
  const auto batches = Counted(2).epoch({.batch = 4, .training = false, .windows = 3});
  CHECK(joined(batches, &Batch::videos) == std::vector<Index>{0, 0, 0, 1, 1, 1});
  CHECK(joined(batches, &Batch::labels) == std::vector<int>{0, 0, 0, 1, 1, 1});
  const auto pixels = pixels_of(batches);
  for (std::size_t clip = 0; clip < 6; ++clip) {
    for (std::size_t frame = 0; frame < 4; ++frame) {
      const std::uint8_t* corner = &pixels[clip * clip_bytes + frame * frame_bytes];
      CHECK(corner[0] == 3);
      CHECK(corner[1] == 1 + 16 * (clip / 3));
      CHECK(corner[2] == std::array{0U, 17U, 33U}[clip % 3] + 2 * frame);
    }
  }
}

TEST_CASE("training draws every start, crop and flip, and keeps them for a whole clip") {
  const auto pixels = pixels_of(Counted(1, {.short_side = 8, .flip = true}).epoch({.batch = 50, .windows = 400}));
  std::set<int> starts, tops, lefts, mirrored_lefts;
  for (std::size_t at = 0; at < pixels.size(); at += clip_bytes) {
    (pixels[at] < pixels[at + 3] ? lefts : mirrored_lefts).insert(pixels[at]);
    tops.insert(pixels[at + 1]);
    starts.insert(pixels[at + 2]);
    CHECK(std::equal(&pixels[at], &pixels[at + 2], &pixels[at + 3 * frame_bytes]));
  }
  CHECK(starts.size() == 34);
  CHECK(tops.size() == 3);
  CHECK(lefts.size() == 7);
  CHECK(mirrored_lefts.size() == 7);
  const auto fixed = pixels_of(Counted(1, {.short_side = 8, .crop = Crop::centre}).epoch({.windows = 20}));
  for (std::size_t at = 0; at < fixed.size(); at += clip_bytes) CHECK(fixed[at] == 3);
}

TEST_CASE("frames are never resized to less than the crop") {
  check_refused([] { Counted(1, {.short_side = 5}).epoch({}); }, {"short_side of 5", "6x6 crop"});
  check_refused([] { Counted(1, {.stretch_to = {9, 5}}).epoch({}); }, {"stretch_to of 9x5", "6x6 crop"});
  CHECK(Counted(1, {.short_side = 6}).epoch({}).size() == 1);
}

TEST_CASE("a clip shorter than the window repeats its last frame") {
  const Batch batch = Counted(1, {.short_side = 8}, 3).epoch({}).at(0);
  CHECK(batch.lengths == std::vector<Index>{2});
  for (std::size_t frame = 0; frame < 4; ++frame) CHECK(batch.pixels[frame * frame_bytes + 2] == (frame == 0 ? 0 : 2));
}

TEST_CASE("every frame has its own label or else its video's, and padding has none") {
  Counted data(2, {.short_side = 8, .stride = 2}, 5);
  data.videos.train.add(data.sources[0], 0, {2, 0, unlabelled, 0, 1});
  CHECK(data.epoch({.training = false}).at(0).frame_labels ==
        std::vector{0, 0, 0, unlabelled, 1, 1, 1, unlabelled, 2, unlabelled, 1, unlabelled});
  check_refused([&] { data.videos.train.add(data.sources[0], 0, {1, 1}); }, {"video 0", "5 frames", "2 frame labels"});
  data.videos.train.add(data.sources[1], 0, {0, 0, 0, 3, 0});
  check_refused([&] { data.epoch({}); }, {"video 1", "label 3 is out of range"});
}

TEST_CASE("normalisation is by fixed moments, or by each frame's own") {
  const Affine green = Counted(1, {.normalisation = {{0, 0.2F, 0}, {1, 0.4F, 1}}}).epoch({})[0].normalisation.at(1);
  CHECK(255 * green.scale + green.shift == doctest::Approx(2));
  const Batch batch = Counted(2, {.normalisation = {.per_frame = true}}).epoch({}).at(0);
  REQUIRE(batch.normalisation.size() == 2 * 4 * 3);
  for (std::size_t frame = 0; frame < 8; ++frame) {
    double sum = 0, squares = 0;
    for (std::size_t i = 0; i < frame_bytes; ++i) {
      const auto [scale, shift] = batch.normalisation[3 * frame + i % 3];
      const double value = static_cast<float>(batch.pixels[frame * frame_bytes + i]) * scale + shift;
      sum += value;
      squares += value * value;
    }
    CHECK(std::abs(sum / frame_bytes) < 1e-5);
    CHECK(squares / frame_bytes == doctest::Approx(1));
  }
  const Affine flat = standardising_affine(std::vector<std::uint8_t>(100, 7));
  CHECK(7 * flat.scale + flat.shift == 0);
}

TEST_CASE("batches depend on the seed, the epoch and the step, and not on the threads") {
  const Counted data(13);
  const auto batches = data.epoch({.batch = 3, .seed = 5, .threads = 1}, 2);
  CHECK(pixels_of(batches) == pixels_of(data.epoch({.batch = 3, .seed = 5, .threads = 7}, 2)));
  CHECK(pixels_of({batches.begin() + 3, batches.end()}) == pixels_of(data.epoch({.batch = 3, .seed = 5}, 2, 3)));
  auto order = joined(batches, &Batch::videos);
  CHECK(order != joined(data.epoch({.batch = 3, .seed = 5}, 3), &Batch::videos));
  CHECK(order != joined(data.epoch({.batch = 3, .seed = 6}, 2), &Batch::videos));
  std::ranges::sort(order);
  CHECK(order == numbers_below(13));

  Loader loader(data.videos, data.videos.train, {.frames = 4, .height = 6, .width = 6, .batch = 3, .seed = 5});
  CHECK(loader.next() == nullptr);
  for (int restart = 0; restart < 50; ++restart) {
    loader.start(7);
    loader.start(2, 1);
    CHECK(loader.next()->pixels == batches[1].pixels);
  }
}

TEST_CASE("ranks share each batch, even one with fewer clips than ranks") {
  const Counted data(65);
  const auto whole = data.epoch({.batch = 64});
  for (const int ranks : {2, 3}) {
    for (std::size_t step = 0; step < 2; ++step) {
      std::vector<Batch> shares;
      for (int rank = 0; rank < ranks; ++rank) {
        const Batch share = data.epoch({.batch = 64, .rank = rank, .ranks = ranks}).at(step);
        CHECK(share.first == std::ssize(joined(shares, &Batch::labels)));
        CHECK(share.total == (step == 0 ? 64 : 1));
        shares.push_back(share);
      }
      CHECK(pixels_of(shares) == whole[step].pixels);
    }
  }
}

TEST_CASE("a thread's error reaches the caller, and bad settings are refused") {
  Counted data(9);
  data.sources[4]->broken = true;
  check_refused([&] { data.epoch({.batch = 2}); }, {"video 4 is broken"});
  check_refused([&] { data.epoch({.batch = 0}); }, {"at least 1", "batch"});
  check_refused([&] { data.epoch({.rank = 2, .ranks = 2}); }, {"no rank 2"});
  check_refused([&] { data.epoch({.batch = 3}, 0, 4); }, {"step 4", "3 steps"});
  check_refused([] { Timeline(limits::frames + 1, 25); }, {"1 to 10000000 frames"});
  check_refused([] { Counted(1, {.fps = 0}).epoch({}); }, {"fps must be above 0"});
  check_refused([&] { read_pictures(*data.sources[0], {40}, {4, 4}); }, {"video 0", "no frame 40"});
  data.videos.train.add(data.sources[1], 3);
  check_refused([&] { data.epoch({}); }, {"video 1", "label 3 is out of range for 3 classes"});
}

TEST_CASE("frames in memory are a video") {
  const Picture frame = card(2);
  const MemoryVideo video("camera", frame.rgb, frame.size, 30);
  CHECK(corner_error(read_pictures(video, {0}, {16, 12}).at(0).view(), card_colours(2)) == 0);
  check_refused([&] { MemoryVideo("camera", frame.rgb, {60, 48}, 30); }, {"camera", "whole number"});
}

TEST_CASE("a child of fork is told that a loader's threads are gone, and can destroy it") {
  const Counted counted(9);
  auto loader = std::make_unique<Loader>(counted.videos, counted.videos.train,
                                         LoaderOptions{.frames = 4, .height = 6, .width = 6, .batch = 2});
  loader->start(0, 0);
  REQUIRE(loader->next());
  CHECK(holds_in_child([&] {
    const bool refused = throws_with("do not survive fork", [&] { loader->next(); });
    loader.reset();
    return refused;
  }));
  CHECK(loader->next());
}
