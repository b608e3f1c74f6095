// Small generated data sets of bright shapes on dark noise: images, images with masks, and videos.
#pragma once

#include <cmath>

#include "lockstep/image.hpp"

namespace example::shapes {
using namespace lockstep;

inline const std::vector<std::string> names{"disc", "frame", "triangle", "cross"};

/// Whether a point is in a shape that reaches from -1 to 1 each way.
inline bool covers(int shape, double x, double y) {
  const double near = std::min(std::abs(x), std::abs(y)), far = std::max(std::abs(x), std::abs(y));
  return far <= 1 && std::array{x * x + y * y <= 1, far > 0.6, 2 * std::abs(x) <= y + 1, near < 0.3}.data()[shape];
}

/// Every pixel has the label 0.
inline LabelledPicture ground(PictureSize size, Random random) {
  LabelledPicture scene{{size}, std::vector<int>(static_cast<std::size_t>(size.pixels()))};
  for (Index i = 0; std::uint8_t & level : scene.picture.rgb) level = static_cast<std::uint8_t>(random.bits(i++) % 64);
  return scene;
}

/// Its pixels get the label `shape + 1`. Its centre is up to `reach` pixels from the picture's, each way.
inline void draw(LabelledPicture& scene, int shape, double radius, double reach, Random random) {
  const auto [width, height] = scene.picture.size;
  const double centre_x = width / 2.0 + reach * (2 * random.uniform(0) - 1);
  const double centre_y = height / 2.0 + reach * (2 * random.uniform(1) - 1);
  const auto level = [&](Index i) { return static_cast<std::uint8_t>(128 + random.below(2 + i, 128)); };
  const Rgb paint{level(0), level(1), level(2)};
  for (Index pixel = 0; pixel < scene.picture.size.pixels(); ++pixel) {
    const auto [y, x] = std::div(static_cast<int>(pixel), width);
    if (!covers(shape, (x - centre_x) / radius, (y - centre_y) / radius)) continue;
    std::ranges::copy(paint, scene.picture.row(0) + 3 * pixel);
    scene.labels.data()[pixel] = shape + 1;
  }
}

/// Calls `add(set, name, number)` for `count` training samples and a quarter as many test samples.
void fill(auto& data, Index count, auto add) {
  for (Index number = 0; number < count + count / 4; ++number) {
    auto& set = number < count ? data.train : data.test;
    if (data.options.limit > 0 && static_cast<Index>(set.size()) == data.options.limit) continue;
    add(set, fmt::format("shapes {}", number), number);
  }
}

/// 32x32, with one shape each.
inline Images images(const ImageOptions& options) {
  Images images{.class_names = names, .options = options};
  fill(images, 1024, [](ImageSet& set, const std::string& name, Index number) {
    set.push_back({name, [number] {
                     const Random random = Random(1).fork(number);
                     LabelledPicture scene = ground({32, 32}, random.fork(0));
                     draw(scene, static_cast<int>(number % 4), 6 + 3 * random.uniform(1), 3, random.fork(2));
                     scene.labels = {static_cast<int>(number % 4)};
                     return scene;
                   }});
  });
  return images;
}

/// 256x224, with each shape somewhere.
inline Images masked_images(const ImageOptions& options) {
  Images images{.class_names = names, .options = options, .has_masks = true};
  images.class_names.insert(images.class_names.begin(), "ground");
  fill(images, 32, [](ImageSet& set, const std::string& name, Index number) {
    set.push_back({name, [random = Random(2).fork(number)] {
                     LabelledPicture scene = ground({256, 224}, random.fork(4));
                     for (int shape = 0; shape < 4; ++shape) draw(scene, shape, 28, 90, random.fork(shape));
                     return scene;
                   }});
  });
  return images;
}

/// 80x60 and two seconds long, with another shape every ten frames.
class Video final : public VideoSource {
 public:
  Video(const std::string& name, Index number) : VideoSource({name, {80, 60}, {50, 25}}), number_(number) {}

  std::vector<int> labels() const {
    std::vector<int> shapes(50);
    for (Index frame = 0; int& shape : shapes) shape = static_cast<int>(scene(frame++).below(5, 4));
    return shapes;
  }

 private:
  Random scene(Index frame) const { return Random(3).fork(number_).fork(frame / 10); }

  void decode(std::span<const Index> frames, PictureSize /*size*/, const FrameSink& sink) const override {
    for (const Index frame : frames) {
      LabelledPicture picture = ground(info().size, Random(4).fork(number_).fork(frame));
      draw(picture, labels().data()[frame], 20, 5, scene(frame));
      sink(frame, picture.picture.view());
    }
  }

  Index number_;
};

inline Videos videos(const VideoOptions& options) {
  Videos videos{.class_names = names, .options = options};
  fill(videos, 32, [](VideoSet& set, const std::string& name, Index number) {
    const auto video = std::make_shared<Video>(name, number);
    set.add(video, video->labels()[0], video->labels());
  });
  return videos;
}

}  // namespace example::shapes
