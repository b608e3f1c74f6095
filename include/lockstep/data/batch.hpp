// Makes a batch of clips.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "lockstep/data/epoch_order.hpp"
#include "lockstep/data/framing.hpp"
#include "lockstep/data/sampling.hpp"
#include "lockstep/data/videos.hpp"

namespace lockstep {

/// One rank's share of a batch.
struct Batch : BatchPart {
  std::vector<std::uint8_t> pixels;   ///< [size][frames][height][width][3], RGB
  std::vector<Affine> normalisation;  ///< [size][3], or [size][frames][3] for per-frame standardisation
  std::vector<int> labels;
  std::vector<int> frame_labels;  ///< [size][frames]; padding is `unlabelled`
  std::vector<Index> videos;      ///< each clip's index in the set
  std::vector<Index> lengths;     ///< each clip's real frames; the rest repeat the last of them
};

namespace detail {

class BatchMaker {
 public:
  using Batch = lockstep::Batch;

  BatchMaker(const Videos& videos, VideoSet set, const LoaderOptions& options)
      : set_(std::move(set)),
        preparation_(videos.options),
        cache_(videos.cache),
        options_(options),
        size_(PictureSize::checked(options.width, options.height)) {
    preparation_.check(size_);
    if (std::min(options.frames, options.windows) < 1) {
      throw Error("a loader needs at least 1 frame and 1 window, not {} and {}", options.frames, options.windows);
    }
    for (Index i = 0; i < set_.size(); ++i) {
      const auto check = [&](int label) {
        if (label >= 0 && label < videos.class_count()) return;
        throw Error("{}: label {} is out of range for {} classes", set_.name(i), label, videos.class_count());
      };
      check(set_.label(i));
      for (const int label : set_.frame_labels(i)) {
        if (label != unlabelled) check(label);
      }
    }
  }

  /// A sample is `video * windows + window`.
  Index samples() const { return set_.size() * options_.windows; }

  void lay_out(Batch& batch) const {
    batch.pixels.resize(to_size(batch.size * options_.frames * size_.bytes()));
    batch.normalisation.resize(to_size(batch.size * affines_per_clip()));
    batch.labels.resize(to_size(batch.size));
    batch.frame_labels.assign(to_size(batch.size * options_.frames), unlabelled);
    batch.videos.resize(to_size(batch.size));
    batch.lengths.resize(to_size(batch.size));
  }

  void fill(Batch& batch, Index clip, Index sample, const Random& random) const {
    const Index video = sample / options_.windows;
    const double position =
        options_.training ? random.uniform(0) : even_position(sample % options_.windows, options_.windows);
    auto frames = window_frames(set_.video(video)->info().timeline, preparation_, options_.frames, position);
    batch.labels[to_size(clip)] = set_.label(video);
    batch.videos[to_size(clip)] = video;
    batch.lengths[to_size(clip)] = std::ssize(frames);
    std::ranges::transform(frames, batch.frame_labels.begin() + clip * options_.frames,
                           [&](Index frame) { return set_.label(video, frame); });
    frames.resize(to_size(options_.frames), Index{frames.back()});

    const Index bytes = options_.frames * size_.bytes();
    const std::span pixels(batch.pixels.data() + clip * bytes, to_size(bytes));
    read(set_.video(video), frames,
         options_.training ? random_framing(random, preparation_.crop, preparation_.flip) : Framing{}, pixels.data());
    std::ranges::copy(clip_affines(pixels, size_, preparation_.normalisation),
                      batch.normalisation.begin() + clip * affines_per_clip());
  }

 private:
  Index affines_per_clip() const { return preparation_.normalisation.per_frame ? 3 * options_.frames : 3; }

  void read(const std::shared_ptr<const VideoSource>& video, const std::vector<Index>& frames, const Framing& framing,
            std::uint8_t* pixels) const {
    const PictureSize resized =
        naming(video->info().name, [&] { return resized_size(video->info().size, size_, preparation_); });
    cache_->read(video, distinct_frames(frames), resized, [&](Index frame, PictureView picture) {
      for (auto [at, end] = std::equal_range(frames.begin(), frames.end(), frame); at != end; ++at) {
        crop_frame(picture, size_, framing, pixels + (at - frames.begin()) * size_.bytes());
      }
    });
  }

  VideoSet set_;
  VideoOptions preparation_;
  std::shared_ptr<FrameCache> cache_;
  LoaderOptions options_;
  PictureSize size_;
};

}  // namespace detail
}  // namespace lockstep
