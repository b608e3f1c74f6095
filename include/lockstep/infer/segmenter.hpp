// Gives a class to every pixel of a picture of any size, with a network of one size.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "lockstep/data/lighting.hpp"
#include "lockstep/data/sampling.hpp"
#include "lockstep/infer/image_settings.hpp"
#include "lockstep/infer/probabilities.hpp"
#include "lockstep/media/resize.hpp"

namespace lockstep {

/// The picture is scaled as in training and covered with overlapping windows. Their scores are blended, and then
/// interpolated at the picture's own pixels.
class Segmenter {
 public:
  using Window = Pixels<Dynamic, Dynamic, Dynamic, 3>;
  /// Gives [height][width][classes] for a batch of one.
  using Scorer = std::function<std::vector<float>(const Window&)>;

  Segmenter(ImageSettings settings, Scorer scorer)
      : settings_(std::move(settings)), classes_(std::ssize(settings_.class_names)), scorer_(std::move(scorer)) {
    settings_.palette = completed(settings_.palette, classes_);
  }

  /// Predicts on the trainer's device. The trainer must outlive the result.
  static Segmenter on(auto& trainer, ImageSettings settings) {
    return {std::move(settings), [&trainer](const Window& window) {
              const auto scores = trainer.predict(window);
              return std::vector<float>(scores.begin(), scores.end());
            }};
  }

  const Palette& palette() const { return settings_.palette; }

  /// [height][width] of the picture. `name` is for errors.
  std::vector<int> classes(PictureView picture, std::string_view name = "the picture") const {
    const PictureSize own = picture.size, size = settings_.options.resized(own, settings_.size);
    const std::vector<float> scores = blended_scores(size == own ? picture : resize(picture, size).view());
    std::vector<int> result(detail::to_size(own.pixels()));
    std::vector<float> mixed(detail::to_size(classes_));
    auto out = result.begin();
    for (Index y = 0; y < own.height; ++y) {
      const Between rows(y, own.height, size.height);
      for (Index x = 0; x < own.width; ++x) {
        const Between columns(x, own.width, size.width);
        for (Index k = 0; k < classes_; ++k) {
          mixed[detail::to_size(k)] = rows.mix([&](Index row) {
            return columns.mix([&](Index column) { return scores.data()[(row * size.width + column) * classes_ + k]; });
          });
        }
        *out++ = best_class(mixed, name);
      }
    }
    return result;
  }

  Picture overlay(PictureView picture, std::string_view name = "the picture") const {
    return lockstep::overlay(picture, classes(picture, name), palette());
  }

 private:
  /// The two of `count` pixels between which the centre of one of `own` pixels lies.
  struct Between {
    Between(Index pixel, Index own, Index count) {
      const Index halves = std::clamp<Index>((2 * pixel + 1) * count - own, 0, 2 * own * (count - 1));  // of 1 / own
      before = halves / (2 * own);
      after = std::min(before + 1, count - 1);
      fraction = static_cast<float>(halves % (2 * own)) / static_cast<float>(2 * own);
    }
    float mix(auto value) const { return (1 - fraction) * value(before) + fraction * value(after); }

    Index before, after;
    float fraction;
  };

  /// Neighbours share at least a quarter of their length.
  static Index windows(Index picture, Index window) {
    return 1 + ceil_div(std::max<Index>(picture - window, 0), window - window / 4);
  }

  /// A window sees less near its edges, so it counts less there.
  static float weight(Index pixel, Index window) { return static_cast<float>(std::min(pixel + 1, window - pixel)); }

  std::vector<float> window_scores(PictureView picture, const Framing& framing) const {
    Picture window{settings_.size};
    crop_frame(picture, window.size, framing, window.row(0));
    const auto affines = picture_affines(window.rgb, settings_.options.normalisation);
    auto scores = scorer_({{window.row(0), Dims{1, window.size.height, window.size.width, 3}}, affines});
    if (std::ssize(scores) == window.size.pixels() * classes_) return scores;
    throw Error("the network does not score {} classes at each of {}x{} pixels", classes_, window.size.width,
                window.size.height);
  }

  std::vector<float> blended_scores(PictureView picture) const {
    const auto [width, height] = settings_.size;
    const Index across = windows(picture.size.width, width), down = windows(picture.size.height, height);
    std::vector<float> means(detail::to_size(picture.size.pixels() * classes_));
    std::vector<float> weights(detail::to_size(picture.size.pixels()));
    for (Index window = 0; window < across * down; ++window) {
      const Framing framing{even_position(window % across, across), even_position(window / across, down)};
      const std::vector<float> scores = window_scores(picture, framing);
      const detail::Overlap x(picture.size.width, width, framing.across), y(picture.size.height, height, framing.down);
      for (Index row = 0; row < y.length; ++row) {
        for (Index column = 0; column < x.length; ++column) {
          const Index pixel = (y.in_frame + row) * picture.size.width + x.in_frame + column;
          const float* from = scores.data() + ((y.in_crop + row) * width + x.in_crop + column) * classes_;
          const float own = weight(y.in_crop + row, height) * weight(x.in_crop + column, width);
          const float share = own / (weights.data()[pixel] += own);
          float* mean = means.data() + pixel * classes_;
          for (Index k = 0; k < classes_; ++k) mean[k] += share * (from[k] - mean[k]);
        }
      }
    }
    return means;
  }

  ImageSettings settings_;
  Index classes_;
  Scorer scorer_;
};

}  // namespace lockstep
