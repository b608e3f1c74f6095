// A small data set of real encoded videos whose classes differ only in their motion.
#pragma once

#include <array>
#include <cmath>
#include <filesystem>

#include "lockstep/core/random.hpp"
#include "lockstep/media/ffmpeg/video_writer.hpp"

namespace example {
using namespace lockstep;

/// Change in each frame: pixels across and down, and the fraction of the range of sizes.
struct Motion {
  const char* name;
  double across, down, growth;
};

/// Bright discs on a dark ground. Places and sizes wrap round, so every frame of every class is drawn alike.
inline void write_motion_video(const std::filesystem::path& path, const Motion& motion, Random random) {
  constexpr int width = 80, height = 64, frames = 40, discs = 10;
  const auto colour = [](Random draws, Index darkest) {
    const auto level = [&](Index i) { return static_cast<std::uint8_t>(darkest + draws.below(i, 80)); };
    return Rgb{level(0), level(1), level(2)};
  };
  const Rgb ground = colour(random.fork(discs + 2), 10);
  const double speed = 0.75 + 0.5 * random.uniform(0), side = random.uniform(1) < 0.5 ? -1 : 1;
  Picture canvas{{width, height}};
  const auto paint = [&](Index x, Index y, Rgb with) {
    std::ranges::copy(with, canvas.row((y % height + height) % height) + 3 * ((x % width + width) % width));
  };
  VideoWriter writer(path, canvas.size);
  for (int frame = 0; frame < frames; ++frame) {
    for (Index pixel = 0; pixel < canvas.size.pixels(); ++pixel) paint(pixel % width, pixel / width, ground);
    for (Index disc = 0; disc < discs; ++disc) {
      const Random draws = random.fork(disc + 2);
      const double time = speed * frame;
      const Index centre_x = std::lround(draws.uniform(3) * width + side * motion.across * time);
      const Index centre_y = std::lround(draws.uniform(4) * height + motion.down * time);
      const double radius = 2 + 8 * std::fmod(draws.uniform(5) + motion.growth * time, 1.0);
      const Rgb bright = colour(draws, 165);
      for (Index y = -10; y <= 10; ++y) {
        for (Index x = -10; x <= 10; ++x) {
          if (static_cast<double>(x * x + y * y) <= radius * radius) paint(centre_x + x, centre_y + y, bright);
        }
      }
    }
    writer.add(canvas.view(), 1.0 / 25);
  }
  writer.finish();
}

/// Writes 100 training and 40 test videos, in a folder for each of four classes.
inline void write_motion_videos(const std::filesystem::path& folder) {
  constexpr std::array motions{Motion{"down", 0, 1, 0}, Motion{"growing", 0, 0, 0.05}, Motion{"sideways", 1, 0, 0},
                               Motion{"up", 0, -1, 0}};
  Index written = 0;
  for (const auto& [set, count] : {std::pair{"train", 25}, std::pair{"test", 10}}) {
    for (const Motion& motion : motions) {
      std::filesystem::create_directories(folder / set / motion.name);
      for (int i = 0; i < count; ++i) {
        const auto name = fmt::format("{}_{:02}.mp4", motion.name, i);
        write_motion_video(folder / set / motion.name / name, motion, Random(1).fork(written++));
      }
    }
  }
}

}  // namespace example
