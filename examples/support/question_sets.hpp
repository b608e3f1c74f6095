// Questions for examples/video_qa: about generated videos, or made from a data set's labels.
#pragma once

#include "lockstep/io/atomic_file.hpp"
#include "lockstep/questions.hpp"

namespace example {
using namespace lockstep;

/// A shape that crosses part of the picture. Its path is centred on a random point, so no frame shows its direction.
struct Actor {
  static constexpr PictureSize size{48, 48};
  static constexpr std::array colours{"red", "green", "blue", "yellow"}, directions{"left", "right", "up", "down"};
  bool ring;
  std::size_t colour, direction;
  Random random;

  const char* shape() const { return ring ? "ring" : "square"; }

  /// `time` runs from -0.5 to 0.5.
  void draw(Picture& picture, double time) const {
    constexpr std::array<Rgb, 4> paints{{{230, 40, 40}, {40, 210, 60}, {60, 90, 250}, {235, 220, 50}}};
    std::array centre{18 + 12 * random.uniform(0), 18 + 12 * random.uniform(1)};
    centre[direction / 2] += (direction % 2 == 0 ? -time : time) * (16 + 8 * random.uniform(2));
    const double radius = 6 + 2 * random.uniform(3);
    for (Index y = 0; y < size.height; ++y) {
      for (Index x = 0; x < size.width; ++x) {
        const double across = (static_cast<double>(x) - centre[0]) / radius;
        const double down = (static_cast<double>(y) - centre[1]) / radius;
        if (ring ? std::abs(std::hypot(across, down) - 0.9) < 0.2 : std::max(std::abs(across), std::abs(down)) < 0.8) {
          std::ranges::copy(paints[colour], picture.row(y) + 3 * x);
        }
      }
    }
  }
};

/// Writes `questions.csv` and videos of 1.5 to 2.5 seconds, in which a ring and a square move, one after the other.
inline void write_question_videos(const std::filesystem::path& folder, Index videos) {
  if (exists(folder) && !is_empty(folder)) throw Error("{} is not empty: choose another folder", folder.string());
  create_directories(folder);
  std::string rows = "video,question,answer,type\n";
  for (Index video = 0; video < videos; ++video) {
    const Random random = Random(1).fork(video);
    const auto pick = [&](Index draw, Index count) { return static_cast<std::size_t>(random.below(draw, count)); };
    const Actor first{pick(0, 2) == 0, pick(1, 4), pick(2, 4), random.fork(10)};
    const Actor second{!first.ring, (first.colour + 1 + pick(3, 3)) % 4, pick(4, 4), random.fork(11)};
    const std::string name = fmt::format("{:04}.mp4", video);
    VideoWriter writer(folder / name, Actor::size);
    const Index frames_each = 9 + random.below(5, 7);
    for (const Actor& actor : {first, second}) {
      for (Index frame = 0; frame < frames_each; ++frame) {
        Picture picture{Actor::size};
        std::ranges::fill(picture.rgb, static_cast<std::uint8_t>(10 + pick(6, 50)));
        actor.draw(picture, static_cast<double>(frame) / static_cast<double>(frames_each - 1) - 0.5);
        writer.add(picture.view(), 1.0 / 12);
      }
      rows += fmt::format("{},What colour is the {}?,{},colour\n", name, actor.shape(), Actor::colours[actor.colour]);
      rows += fmt::format("{},Which way does the {} move?,{},direction\n", name, actor.shape(),
                          Actor::directions[actor.direction]);
    }
    writer.finish();
    rows += fmt::format("{0},Which shape comes first?,{1},order\n{0},Which colour comes last?,{2},order\n", name,
                        first.shape(), Actor::colours[second.colour]);
  }
  write_atomically(folder / "questions.csv", [&](std::ostream& out) { out << rows; });
}

/// Asks of each video what it shows, whether it shows its own class, and whether it shows another one.
inline Questions questions_from_labels(const Videos& videos) {
  if (videos.class_count() < 2) throw Error("questions from labels need at least 2 classes");
  const auto about = [&](Subset subset) {
    const VideoSet& set = detail::set_of(videos, subset);
    std::vector<Question> questions;
    for (Index i = 0; i < set.size(); ++i) {
      // Skipped videos count, so that the questions about the others stay the same.
      const Index place = i + std::ranges::count_if(videos.skipped, [&](const SkippedVideo& video) {
                            return video.subset == subset && video.place <= i;
                          });
      const Index other = (set.label(i) + 1 + Random(1).below(place, videos.class_count() - 1)) % videos.class_count();
      const std::string& name = videos.class_names.data()[set.label(i)];
      questions.push_back({set.video(i), "What is happening?", name, "what"});
      questions.push_back({set.video(i), fmt::format("Is this {}?", name), "yes", "whether"});
      questions.push_back(
          {set.video(i), fmt::format("Is this {}?", videos.class_names.data()[other]), "no", "whether"});
    }
    return questions;
  };
  return {about(Subset::train), about(Subset::validation), about(Subset::test), videos.skipped};
}

}  // namespace example
