// The cache of resized frames, in memory and on a disk that processes share.
#pragma once

#include <sys/wait.h>

#include <csignal>

#include "data/counting_videos.hpp"

namespace lockstep::test {

inline constexpr Index video_bytes = Index{40} * 12 * 8 * 3;

inline VideoOptions cached(const CacheOptions& cache) { return {.short_side = 8, .cache = cache}; }

inline Index bytes_on_disk(std::string_view extension = ".rgb") {
  Index bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator("cache")) {
    std::error_code removed;
    const auto size = static_cast<Index>(entry.file_size(removed));
    if (!removed && entry.path().extension() == extension) bytes += size;
  }
  return bytes;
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

TEST_CASE("the disk cache serves a later run, but not a changed video or a chunk that was cut short") {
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

TEST_CASE("a chunk that many write at once takes its room once, and the last room goes to one of them") {
  const ScratchDirectory scratch;
  const std::vector<std::uint8_t> chunk(100);
  detail::DiskCache first("cache", 1000), second("cache", 1000);
  for (int number = 0; number < 9; ++number) {
    REQUIRE((first.reserve(100) && second.reserve(100)));
    const std::jthread rival([&] { first.write(std::to_string(number), chunk); });
    second.write(std::to_string(number), chunk);
  }
  REQUIRE((first.reserve(100) && second.reserve(100)));
  first.write("last", chunk);
  second.write("late", chunk);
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

}  // namespace lockstep::test
