// Sampling, framing, the loader and the cache, on a video source of a user's own.
#include "lockstep/data/loader.hpp"

#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <set>

#include "data/fixtures.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

/// Pixel (x, y) of a frame holds x, y plus 16 times the video's number, and the frame's number.
class CountingVideo : public VideoSource {
 public:
  CountingVideo(Index number, Index frames, const std::string& version)
      : VideoSource({fmt::format("video {}", number), {12, 8}, {frames, 25}, fmt::format("{} {}", number, version)}),
        number_(number) {}

  mutable std::atomic<Index> decoded = 0;
  std::atomic<bool> broken = false;
  std::function<void()> after_frame = [] {};

 private:
  void decode(std::span<const Index> frames, PictureSize /*size*/, const FrameSink& sink) const override {
    if (broken) throw Error("{} is broken", info().name);
    for (const Index frame : frames) {
      Picture picture{info().size};
      auto out = picture.rgb.begin();
      for (Index i = 0; i < picture.size.pixels(); ++i) {
        for (const Index value : {i % 12, i / 12 + 16 * number_, frame}) *out++ = static_cast<std::uint8_t>(value);
      }
      ++decoded;
      sink(frame, picture.view());
      after_frame();
    }
  }

  Index number_;
};

struct Counted {
  explicit Counted(Index count, const VideoOptions& options = {.short_side = 8}, Index frames = 40,
                   const std::string& version = "a")
      : videos{.class_names = {"a", "b", "c"}, .options = options} {
    for (Index i = 0; i < count; ++i) {
      videos.train.add(sources.emplace_back(std::make_shared<CountingVideo>(i, frames, version)),
                       static_cast<int>(i % 3));
    }
  }

  Index take_decoded() const {
    Index sum = 0;
    for (const auto& source : sources) sum += source->decoded.exchange(0);
    return sum;
  }

  std::vector<Batch> epoch(LoaderOptions options, Index number = 0, Index first_step = 0) const {
    options.frames = 4;
    options.height = options.width = 6;
    Loader loader(videos, videos.train, options);
    loader.start(number, first_step);
    std::vector<Batch> batches;
    while (const Batch* batch = loader.next()) batches.push_back(*batch);
    CHECK(std::ssize(batches) == loader.steps_per_epoch() - first_step);
    return batches;
  }

  Videos videos;
  std::vector<std::shared_ptr<CountingVideo>> sources;
};

constexpr std::size_t frame_bytes = std::size_t{6} * 6 * 3, clip_bytes = 4 * frame_bytes;
constexpr Index video_bytes = Index{40} * 12 * 8 * 3;

template <class T>
std::vector<T> joined(const std::vector<Batch>& batches, std::vector<T> Batch::*member) {
  std::vector<T> all;
  for (const Batch& batch : batches) all.insert(all.end(), (batch.*member).begin(), (batch.*member).end());
  return all;
}

std::vector<std::uint8_t> pixels_of(const std::vector<Batch>& batches) { return joined(batches, &Batch::pixels); }

VideoOptions cached(const CacheOptions& cache) { return {.short_side = 8, .cache = cache}; }

Index bytes_on_disk(std::string_view extension = ".rgb") {
  Index bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator("cache")) {
    std::error_code removed;
    const auto size = static_cast<Index>(entry.file_size(removed));
    if (!removed && entry.path().extension() == extension) bytes += size;
  }
  return bytes;
}

}  // namespace

TEST_CASE("windows by time agree between 30 and 60 frames a second") {
  for (const double position : {0.0, 0.13, 0.5, 0.77, 1.0}) {
    auto fast = window_frames({240, 60}, {}, 16, position);
    for (Index& frame : fast) frame /= 2;
    CHECK(fast.size() == 16);
    CHECK(fast == window_frames({120, 30}, {}, 16, position));
  }
}

TEST_CASE("windows reach from the first frame to the last, by time and by stride") {
  for (const VideoOptions& options : {VideoOptions{.fps = 12.5}, VideoOptions{.stride = 2}}) {
    CHECK(window_frames({20, 25}, options, 3, 0) == std::vector<Index>{0, 2, 4});
    CHECK(window_frames({20, 25}, options, 3, 1) == std::vector<Index>{15, 17, 19});
    CHECK(window_frames({3, 25}, options, 8, 0.7) == std::vector<Index>{0, 2});
  }
}

TEST_CASE("a frame that lasts long is taken several times, and times rounded to milliseconds are steady") {
  CHECK(window_frames(Timeline({5.0, 5.1, 5.4, 5.5}), {.fps = 10}, 9, 0) == std::vector<Index>{0, 1, 1, 1, 2, 3});
  CHECK(window_frames(Timeline({0, 0.033, 0.067, 0.1, 0.133, 0.167}), {.fps = 30}, 9, 0) == numbers_below(6));
}

TEST_CASE("resizing keeps the aspect ratio and flat colours, and averages fine detail") {
  CHECK(resized_size({320, 240}, {56, 56}, {.short_side = 64}) == PictureSize{85, 64});
  CHECK(resized_size({240, 320}, {112, 112}, {}) == PictureSize{112, 149});
  check_refused([] { resized_size({1, 60'000}, {}, {.short_side = 128}); }, {"128x7680000", "limit"});
  for (const PictureSize size : {PictureSize{21, 13}, PictureSize{150, 97}}) {
    CHECK(corner_error(resize(card(3).view(), size).view(), card_colours(3)) == 0);
  }
  Picture stripes{{60, 3}};
  for (std::size_t i = 0; i < stripes.rgb.size(); ++i) stripes.rgb[i] = i / 3 % 3 == 0 ? 240 : 0;
  CHECK(resize(stripes.view(), {20, 1}).rgb[30] == 80);
}

TEST_CASE("resizing agrees with a triangle filter in floating point, over random sizes") {
  const auto weight = [](Index old, Index from, Index now, Index to) {
    const double step = static_cast<double>(from) / static_cast<double>(to);
    const double distance = static_cast<double>(old) + 0.5 - (static_cast<double>(now) + 0.5) * step;
    return std::max(0.0, 1 - std::abs(distance) / std::max(step, 1.0));
  };
  for (Index seed = 0; seed < 40; ++seed) {
    const Random random = Random(1).fork(seed);
    const auto extent = [&](Index i) { return static_cast<int>(1 + random.below(i, 70)); };
    Picture picture{{extent(0), extent(1)}};
    for (Index i = 4; std::uint8_t & byte : picture.rgb) byte = static_cast<std::uint8_t>(random.bits(i++));
    const Picture resized = resize(picture.view(), {extent(2), extent(3)});
    for (Index probe = 0; probe < 10; ++probe) {
      const Index at = probe * (resized.size.bytes() - 1) / 9, pixel = at / 3;
      double sum = 0, total = 0;
      for (Index i = 0; i < picture.size.pixels(); ++i) {
        const double share = weight(i % extent(0), extent(0), pixel % extent(2), extent(2)) *
                             weight(i / extent(0), extent(1), pixel / extent(2), extent(3));
        sum += share * picture.rgb[detail::to_size(3 * i + at % 3)];
        total += share;
      }
      CHECK(std::abs(resized.rgb[detail::to_size(at)] - sum / total) <= 2);  // two roundings, and weights in 256ths
    }
  }
}

TEST_CASE("a frame smaller than the crop is padded with black") {
  const Picture frame{{2, 1}, {1, 2, 3, 4, 5, 6}};
  Picture out{{4, 1}, std::vector<std::uint8_t>(12, 99)};
  crop_frame(frame.view(), out.size, {.flip = true}, out.row(0));
  CHECK(out.rgb == std::vector<std::uint8_t>{0, 0, 0, 4, 5, 6, 1, 2, 3, 0, 0, 0});
}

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
  const auto pixels = pixels_of(Counted(1).epoch({.batch = 50, .windows = 400}));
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
  const auto fixed =
      pixels_of(Counted(1, {.short_side = 8, .crop = Crop::centre, .flip = false}).epoch({.windows = 20}));
  for (std::size_t at = 0; at < fixed.size(); at += clip_bytes) CHECK(fixed[at] == 3);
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

TEST_CASE("the cache gives the same bytes, spares decoding and keeps to its limits") {
  const ScratchDirectory scratch;
  const LoaderOptions all{.training = false, .windows = 5};
  const Counted uncached(6, cached({.memory_bytes = 0}));
  const auto expected = pixels_of(uncached.epoch(all));
  CHECK(uncached.take_decoded() == 6 * 5 * 4);
  for (const CacheOptions& cache : {CacheOptions{}, CacheOptions{2 * video_bytes, "cache"},
                                    CacheOptions{2 * video_bytes}, CacheOptions{0, "cache", 3 * video_bytes}}) {
    const Counted data(6, cached(cache));
    CHECK(pixels_of(data.epoch(all)) == expected);
    data.take_decoded();
    CHECK(pixels_of(data.epoch(all)) == expected);
    const Index room = cache.folder.empty() ? cache.memory_bytes : cache.disk_bytes;
    CHECK((data.take_decoded() == 0) == (room >= 6 * video_bytes));
    CHECK(data.videos.cache->memory_bytes() <= cache.memory_bytes);
    if (!cache.folder.empty()) CHECK(bytes_on_disk() <= cache.disk_bytes);
  }
}

TEST_CASE("the disk cache serves a later run, but not a changed video or a block that was cut short") {
  const ScratchDirectory scratch;
  const auto decoded_by_run = [](const std::string& version) {
    const Counted data(1, cached({0, "cache", video_bytes}), 40, version);
    data.epoch({.training = false, .windows = 5, .threads = 1});
    return data.take_decoded();
  };
  CHECK(decoded_by_run("a") == 40);
  CHECK(decoded_by_run("a") == 0);
  CHECK(decoded_by_run("b") == 40);
  CHECK(decoded_by_run("b") == 0);  // so the old version made room
  for (const auto& entry : fs::recursive_directory_iterator("cache")) {
    if (entry.path().filename().string().ends_with("-2.rgb")) fs::resize_file(entry, 100);
  }
  CHECK(decoded_by_run("b") == 8);
  write_file("file", "");
  check_refused([] { FrameCache({.folder = "file/cache"}); }, {"file/cache", "Not a directory"});
}

TEST_CASE("a block that many write at once takes its room once, and the last room goes to one of them") {
  const ScratchDirectory scratch;
  const std::vector<std::uint8_t> block(100);
  detail::DiskCache first("cache", 1000), second("cache", 1000);
  for (int number = 0; number < 9; ++number) {
    REQUIRE((first.reserve(100) && second.reserve(100)));
    const std::jthread rival([&] { first.write(std::to_string(number), block); });
    second.write(std::to_string(number), block);
  }
  REQUIRE((first.reserve(100) && second.reserve(100)));
  first.write("last", block);
  second.write("late", block);
  CHECK(bytes_on_disk() == 1000);
  CHECK(bytes_on_disk(".part") == 0);
  CHECK_FALSE(second.reserve(1));
}

TEST_CASE("processes share the disk cache, and killing them leaves it sound") {
  const ScratchDirectory scratch;
  const VideoOptions options = cached({0, "cache", 30 * video_bytes});
  const Counted survivor(40, options);
  for (const Index frames_before_kill : {5, 100, 300, 700}) {
    std::array<pid_t, 2> ranks{};
    for (pid_t& rank : ranks) {
      rank = ::fork();
      REQUIRE(rank >= 0);
      if (rank != 0) continue;
      // The videos do not all fit, so every epoch decodes some, and the count runs out.
      const Counted data(40, options);
      std::atomic<Index> left = frames_before_kill;
      for (const auto& source : data.sources) {
        source->after_frame = [&] {
          if (--left == 0) ::raise(SIGKILL);
        };
      }
      for (Index epoch = 0;; ++epoch) data.epoch({.windows = 4, .threads = 8}, epoch);
    }
    for (const pid_t rank : ranks) {
      int status = 0;
      CHECK(::waitpid(rank, &status, 0) == rank);
      CHECK(WTERMSIG(status) == SIGKILL);
    }
    CHECK(bytes_on_disk() <= 30 * video_bytes);
  }
  const LoaderOptions all{.training = false, .windows = 5, .threads = 1};
  CHECK(pixels_of(survivor.epoch(all)) == pixels_of(Counted(40).epoch(all)));
  CHECK(bytes_on_disk() <= 30 * video_bytes);
  CHECK(bytes_on_disk() > 29 * video_bytes);  // the killed hold no room

  write_file("cache/lockstep-frames/.left.part", "by a killed run");
  const FrameCache later(options.cache);
  CHECK(bytes_on_disk(".part") == 0);
}
