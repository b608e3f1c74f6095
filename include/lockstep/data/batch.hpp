// What each batch of an epoch holds: a function of the seed, the epoch and the step alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "lockstep/core/random.hpp"
#include "lockstep/data/framing.hpp"
#include "lockstep/data/sampling.hpp"
#include "lockstep/data/videos.hpp"

namespace lockstep {

struct LoaderOptions {
  Index frames = 16;
  Index height = 112;
  Index width = 112;
  Index batch = 16;  ///< clips over all ranks
  std::uint64_t seed = 0;
  /// Shuffle, and take random windows, crops and flips. Otherwise keep the order, space the windows evenly and crop
  /// the centre.
  bool training = true;
  Index windows = 1;  ///< clips from each video in an epoch
  int rank = 0;
  int ranks = 1;
  int threads = 0;  ///< with 0, one for each core, up to 16
};

/// One rank's share of a batch.
struct Batch {
  Index size = 0;                     ///< clips here; may be 0
  Index first = 0;                    ///< where they start in the whole batch
  Index total = 0;                    ///< clips over all ranks
  std::vector<std::uint8_t> pixels;   ///< [size][frames][height][width][3], RGB
  std::vector<Affine> normalisation;  ///< [size][3], or [size][frames][3] for per-frame standardisation
  std::vector<int> labels;
  std::vector<Index> videos;   ///< each clip's index in the set
  std::vector<Index> lengths;  ///< each clip's real frames; the rest repeat the last of them
};

namespace detail {

class BatchMaker {
 public:
  BatchMaker(const Videos& videos, VideoSet set, const LoaderOptions& options)
      : set_(std::move(set)),
        preparation_(videos.options),
        cache_(videos.cache),
        options_(options),
        size_(PictureSize::checked(options.width, options.height)) {
    preparation_.check();
    if (std::min({options.frames, options.batch, options.windows}) < 1) {
      throw Error("a loader needs at least 1 each of frames, batch and windows, not {}, {} and {}", options.frames,
                  options.batch, options.windows);
    }
    if (options.rank < 0 || options.rank >= options.ranks) {
      throw Error("there is no rank {} among {} ranks", options.rank, options.ranks);
    }
    for (Index i = 0; i < set_.size(); ++i) {
      if (set_.label(i) >= 0 && set_.label(i) < videos.class_count()) continue;
      throw Error("{}: label {} is out of range for {} classes", set_.name(i), set_.label(i), videos.class_count());
    }
    order_.resize(to_size(set_.size() * options.windows));
  }

  Index steps() const { return ceil_div(std::ssize(order_), options_.batch); }

  void set_epoch(Index epoch) {
    const Random random = Random(options_.seed).fork(stream).fork(epoch);
    clip_random_ = random.fork(0);
    std::iota(order_.begin(), order_.end(), Index{0});
    if (!options_.training) return;
    const Random shuffle = random.fork(1);
    for (Index i = std::ssize(order_) - 1; i > 0; --i) {
      std::swap(order_[to_size(i)], order_[to_size(shuffle.below(i, i + 1))]);
    }
  }

  /// Sizes the batch for a step. `fill` then writes each of its clips.
  void lay_out(Batch& batch, Index step) const {
    batch.total = std::min(options_.batch, std::ssize(order_) - step * options_.batch);
    batch.first = share_start(batch.total, options_.rank, options_.ranks);
    batch.size = share_start(batch.total, options_.rank + 1, options_.ranks) - batch.first;
    batch.pixels.resize(to_size(batch.size * options_.frames * size_.bytes()));
    batch.normalisation.resize(to_size(batch.size * affines_per_clip()));
    batch.labels.resize(to_size(batch.size));
    batch.videos.resize(to_size(batch.size));
    batch.lengths.resize(to_size(batch.size));
  }

  /// Threads may fill different clips at once.
  void fill(Batch& batch, Index step, Index clip) const {
    const Index sample = order_[to_size(step * options_.batch + batch.first + clip)];
    const Index video = sample / options_.windows;
    const Random random = clip_random_.fork(sample);
    const double position =
        options_.training ? random.uniform(0) : even_position(sample % options_.windows, options_.windows);
    auto frames = window_frames(set_.video(video)->info().timeline, preparation_, options_.frames, position);
    batch.labels[to_size(clip)] = set_.label(video);
    batch.videos[to_size(clip)] = video;
    batch.lengths[to_size(clip)] = std::ssize(frames);
    frames.resize(to_size(options_.frames), Index{frames.back()});

    std::uint8_t* pixels = batch.pixels.data() + clip * options_.frames * size_.bytes();
    read(set_.video(video), frames, framing(random), pixels);
    normalise(pixels, batch.normalisation.data() + clip * affines_per_clip());
  }

 private:
  static constexpr Index stream = 0xda7a;  // keeps these draws apart from a network's with the same seed

  Index affines_per_clip() const { return preparation_.normalisation.per_frame ? 3 * options_.frames : 3; }

  Framing framing(const Random& random) const {
    if (!options_.training) return {};
    const bool flip = preparation_.flip && random.uniform(1) < 0.5;
    return preparation_.crop == Crop::random ? Framing{random.uniform(2), random.uniform(3), flip}
                                             : Framing{.flip = flip};
  }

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

  void normalise(const std::uint8_t* pixels, Affine* affines) const {
    if (!preparation_.normalisation.per_frame) {
      std::copy_n(fixed_affines(preparation_.normalisation).begin(), 3, affines);
      return;
    }
    for (Index frame = 0; frame < options_.frames; ++frame) {
      const Affine affine = standardising_affine({pixels + frame * size_.bytes(), to_size(size_.bytes())});
      std::fill_n(affines + 3 * frame, 3, affine);
    }
  }

  VideoSet set_;
  VideoOptions preparation_;
  std::shared_ptr<FrameCache> cache_;
  LoaderOptions options_;
  PictureSize size_;
  std::vector<Index> order_;  // of samples: video * windows + window
  Random clip_random_;
};

}  // namespace detail
}  // namespace lockstep
