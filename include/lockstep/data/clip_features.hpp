// Keeps what a frozen network makes of fixed clips of a set's videos, so that it sees each of them once.
#pragma once

#include <bit>
#include <functional>
#include <map>

#include "lockstep/data/batch.hpp"
#include "lockstep/data/disk_cache.hpp"
#include "lockstep/data/on_all_cores.hpp"

namespace lockstep::detail {

struct ClipEncoder {
  Index features = 0;    ///< floats for each clip
  std::string identity;  ///< differs whenever the features of the same pixels do
  /// From one clip's [frames][height][width][3] bytes. A clip is encoded alone, so that the last bits of its features
  /// do not depend on which others a resumed run happens to lack.
  std::function<void(const std::uint8_t* pixels, std::span<const Affine> normalisation, float* features)> encode;
};

/// The clips are those of evaluation: `options.windows` evenly spaced ones of each video, cropped in the centre. A clip
/// is numbered `video * windows + window`. Its features are made when they are first asked for, and stay in memory.
class ClipFeatures {
 public:
  /// With a `disk`, they also serve later runs. `videos`, `set` and `disk` must outlive this.
  ClipFeatures(const Videos& videos, const VideoSet& set, LoaderOptions options, ClipEncoder encoder, DiskCache* disk)
      : videos_(videos),
        set_(set),
        options_((options.training = false, options)),
        maker_(videos, set, options_),
        encoder_(std::move(encoder)),
        disk_(disk) {}

  /// [clips][features]
  std::vector<float> read(std::span<const Index> clips) {
    std::vector<Clip> wanted;
    std::map<Clip, Index> missing;
    for (const Index number : clips) {
      const Clip& clip = wanted.emplace_back(clip_of(number));
      if (!kept_.contains(clip) && !read_from_disk(clip)) missing.emplace(clip, number);
    }
    if (!missing.empty()) encode({missing.begin(), missing.end()});
    std::vector<float> features;
    for (const Clip& clip : wanted) features.insert(features.end(), kept_[clip].begin(), kept_[clip].end());
    return features;
  }

 private:
  /// The windows of a short video are all the same clip.
  struct Clip {
    Index video = 0;
    std::vector<Index> frames;

    auto operator<=>(const Clip&) const = default;
  };

  Clip clip_of(Index number) const {
    const Index video = number / options_.windows;
    return {video, window_frames(set_.video(video)->info().timeline, videos_.options, options_.frames,
                                 even_position(number % options_.windows, options_.windows))};
  }

  void encode(const std::vector<std::pair<Clip, Index>>& clips) {
    Batch batch;
    batch.size = std::ssize(clips);
    maker_.lay_out(batch);
    on_all_cores(clips.size(),
                 [&](std::size_t k) { maker_.fill(batch, static_cast<Index>(k), clips[k].second, Random()); });
    const std::size_t pixels = batch.pixels.size() / clips.size(), affines = batch.normalisation.size() / clips.size();
    for (std::size_t k = 0; k < clips.size(); ++k) {
      const Clip& clip = clips[k].first;
      std::vector<float> features(to_size(encoder_.features));
      encoder_.encode(batch.pixels.data() + k * pixels, std::span(batch.normalisation).subspan(k * affines, affines),
                      features.data());
      if (!are_finite(features))
        throw Error("{}: its features are not finite: check the frozen network's weights", set_.name(clip.video));
      if (uses_disk(clip) && disk_->reserve(std::ssize(bytes(features))))
        disk_->write(file_name(clip), bytes(features));
      kept_[clip] = std::move(features);
    }
  }

  bool read_from_disk(const Clip& clip) {
    if (!uses_disk(clip)) return false;
    std::vector<float> features(to_size(encoder_.features));
    if (!disk_->read(file_name(clip), std::ssize(bytes(features)), 0, bytes(features)) || !are_finite(features))
      return false;
    kept_[clip] = std::move(features);
    return true;
  }

  bool uses_disk(const Clip& clip) const { return disk_ && !set_.video(clip.video)->info().version.empty(); }

  std::string file_name(const Clip& clip) const {
    const VideoInfo& video = set_.video(clip.video)->info();
    const PictureSize resized =
        resized_size(video.size, PictureSize::checked(options_.width, options_.height), videos_.options);
    const Normalisation& normalisation = videos_.options.normalisation;
    Digest digest;
    digest.add(encoder_.identity).add(video.version).add(resized.width).add(resized.height);
    digest.add(options_.frames).add(options_.height).add(options_.width).add(Index{normalisation.per_frame});
    for (const Affine& affine : fixed_affines(normalisation)) digest.add(std::bit_cast<Index>(affine));
    for (const Index frame : clip.frames) digest.add(frame);
    return "clip-" + digest.hex();
  }

  static bool are_finite(const std::vector<float>& values) {
    return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
  }

  static std::span<std::uint8_t> bytes(std::vector<float>& values) {
    return {reinterpret_cast<std::uint8_t*>(values.data()), values.size() * sizeof(float)};
  }

  const Videos& videos_;
  const VideoSet& set_;
  LoaderOptions options_;
  BatchMaker maker_;
  ClipEncoder encoder_;
  DiskCache* disk_;
  std::map<Clip, std::vector<float>> kept_;
};

}  // namespace lockstep::detail
