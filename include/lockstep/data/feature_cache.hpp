// Keeps what a frozen network makes of each video's frames, so that it runs once, not in every epoch.
#pragma once

#include <bit>
#include <set>

#include "lockstep/data/on_all_cores.hpp"
#include "lockstep/data/whole_video.hpp"

namespace lockstep {

/// Turns each frame into a vector. `frame_encoder` makes one of a network.
struct FrameEncoder {
  PictureSize size;      ///< of the frames that it takes
  Index features = 0;    ///< of each frame
  std::string identity;  ///< differs whenever the features do: a digest of the weights
  /// From [frames][height][width][3] to [frames][features].
  std::function<void(const float* pixels, Index frames, float* features)> encode;
};

/// Features stay in memory. With a folder they also serve later runs, and those beyond `memory_bytes` stay there alone.
class FeatureCache {
 public:
  using Video = std::shared_ptr<const VideoSource>;

  FeatureCache(const WholeVideo& sampling, FrameEncoder encoder, const CacheOptions& options)
      : sampling_(sampling), encoder_(std::move(encoder)), room_(options.memory_bytes) {
    if (sampling.size != encoder_.size) {
      throw Error("the frames are {}x{}, but their encoder takes {}x{}", sampling.size.width, sampling.size.height,
                  encoder_.size.width, encoder_.size.height);
    }
    disk_ = detail::open_disk_cache(options);
  }

  Index width() const { return encoder_.features; }

  /// Encodes, on this thread, the videos that it does not have. All cores decode them, a few at a time.
  void fill(std::span<const Video> videos) {
    std::vector<Video> missing;
    std::set<Video> seen;
    for (const Video& video : videos) {
      if (kept_.contains(video) || !seen.insert(video).second) continue;
      std::vector<float> stored = read_from_disk(*video);
      stored.empty() ? missing.push_back(video) : keep(video, std::move(stored), /*on_disk=*/true);
    }
    ThreadPool decoders(detail::default_loader_threads());
    std::vector<std::vector<float>> pixels(2 * detail::to_size(decoders.count()));
    for (std::size_t first = 0; first < missing.size(); first += pixels.size()) {
      pixels.resize(std::min(pixels.size(), missing.size() - first));
      decoders.run(std::ssize(pixels), [&](Index k, int /*worker*/) {
        pixels[detail::to_size(k)] = sampling_.read(missing[first + detail::to_size(k)]);
      });
      for (std::size_t k = 0; k < pixels.size(); ++k) encode(missing[first + k], pixels[k]);
    }
  }

  /// [frames][features] of a video that `fill` was given. Any number of threads may read at once.
  std::vector<float> read(const Video& video) const {
    video->check_unchanged(sampling_.frames(*video));
    const auto found = kept_.find(video);
    std::vector<float> values = found != kept_.end() && !found->second.empty() ? found->second : read_from_disk(*video);
    if (values.empty()) throw Error("{}: its features are not in the cache", video->info().name);
    return values;
  }

 private:
  static std::span<std::uint8_t> bytes(std::vector<float>& values) {
    return {reinterpret_cast<std::uint8_t*>(values.data()), values.size() * sizeof(float)};
  }

  bool uses_disk(const VideoSource& video) const { return disk_ && !video.info().version.empty(); }

  std::vector<float> room_for(const VideoSource& video) const {
    return std::vector<float>(detail::to_size(sampling_.length(video) * encoder_.features));
  }

  std::string file_name(const VideoSource& video) const {
    detail::Digest digest;
    digest.add(encoder_.identity).add(video.info().version).add(sampling_.size.width).add(sampling_.size.height);
    for (const Index frame : sampling_.frames(video)) digest.add(frame);
    for (const Affine& affine : fixed_affines(sampling_.normalisation)) digest.add(std::bit_cast<Index>(affine));
    return "features-" + digest.hex();
  }

  /// Empty if they are not there.
  std::vector<float> read_from_disk(const VideoSource& video) const {
    if (!uses_disk(video)) return {};
    std::vector<float> values = room_for(video);
    if (!disk_->read(file_name(video), std::ssize(bytes(values)), 0, bytes(values))) values.clear();
    return values;
  }

  void encode(const Video& video, const std::vector<float>& pixels) {
    std::vector<float> values = room_for(*video);
    encoder_.encode(pixels.data(), sampling_.length(*video), values.data());
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      throw Error("{}: its features are not finite: check the frozen network's weights", video->info().name);
    }
    if (uses_disk(*video) && disk_->reserve(std::ssize(bytes(values)))) disk_->write(file_name(*video), bytes(values));
    keep(video, std::move(values), !read_from_disk(*video).empty());
  }

  void keep(const Video& video, std::vector<float> values, bool on_disk) {
    room_ -= std::ssize(bytes(values));
    kept_[video] = on_disk && room_ < 0 ? std::vector<float>() : std::move(values);
  }

  WholeVideo sampling_;
  FrameEncoder encoder_;
  Index room_;
  std::map<Video, std::vector<float>> kept_;  // empty for those on disk alone
  std::unique_ptr<detail::DiskCache> disk_;
};

}  // namespace lockstep
