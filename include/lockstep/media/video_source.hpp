// What the loader asks of one video, wherever its frames come from.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/core/digest.hpp"
#include "lockstep/media/resize.hpp"
#include "lockstep/media/timeline.hpp"

namespace lockstep {

/// What is known of a video without decoding it.
struct VideoInfo {
  std::string name;  ///< for messages and reports: a file's path
  PictureSize size;  ///< as displayed
  Timeline timeline;
  /// Differs whenever the pixels do, between runs too. Only a video that has one is cached on disk.
  std::string version{};
  /// A digest of samples of the contents: the same for every copy of the video, whatever its name and place.
  /// A source of your own may leave it empty.
  std::string digest{};
};

/// Takes a frame's number and its pixels, which last until it returns.
using FrameSink = std::function<void(Index frame, PictureView picture)>;

/// One video. To train on a format of your own, derive from it and write `decode`.
class VideoSource {
 public:
  explicit VideoSource(VideoInfo info) : info_(std::move(info)) {}
  virtual ~VideoSource() = default;

  const VideoInfo& info() const { return info_; }

  /// Hands over each of `frames`, which must rise, in order and resized to `size`.
  void read(std::span<const Index> frames, PictureSize size, const FrameSink& sink) const {
    if (frames.empty()) return;
    if (std::adjacent_find(frames.begin(), frames.end(), std::greater_equal{}) != frames.end()) {
      throw Error("{}: frames must be asked for in rising order", info_.name);
    }
    for (const Index frame : {frames.front(), frames.back()}) {
      if (frame >= 0 && frame < info_.timeline.frames()) continue;
      throw Error("{}: there is no frame {}: its frames are 0 to {}", info_.name, frame, info_.timeline.frames() - 1);
    }
    auto next = frames.begin();
    decode(frames, size, [&](Index frame, PictureView picture) {
      if (next == frames.end() || frame != *next++) throw Error("{}: frame {} came out of turn", info_.name, frame);
      sink(frame, picture.size == size ? picture : resize(picture, size).view());
    });
    if (next != frames.end()) throw Error("{}: frame {} was not decoded", info_.name, *next);
  }

  /// Throws if these frames are no longer what they were when the video was opened. The caches ask before they serve
  /// frames without decoding them. Override it if your storage can change during a run.
  virtual void check_unchanged(std::span<const Index> /*frames*/) const {}

 private:
  /// Gives `sink` each of `frames` in order: at `size` if that saves work, or else at any size.
  /// Several threads call it at once.
  virtual void decode(std::span<const Index> frames, PictureSize size, const FrameSink& sink) const = 0;

  VideoInfo info_;
};

/// Frames that are already in memory, as [frames][height][width][3]. The memory must outlive the video.
class MemoryVideo : public VideoSource {
 public:
  MemoryVideo(std::string name, std::span<const std::uint8_t> rgb, PictureSize size, double fps)
      : VideoSource(describe(std::move(name), rgb, size, fps)), rgb_(rgb) {}

 private:
  static VideoInfo describe(std::string name, std::span<const std::uint8_t> rgb, PictureSize size, double fps) {
    const Index bytes = std::ssize(rgb);
    if (bytes % PictureSize::checked(size.width, size.height).bytes() != 0) {
      throw Error("{}: {} bytes are not a whole number of {}x{} RGB frames", name, bytes, size.width, size.height);
    }
    constexpr Index most_blocks = 256;  // more than of a file, since raw frames can be alike over long stretches
    const auto read = [&](Index at, Index count) { return rgb.subspan(detail::to_size(at), detail::to_size(count)); };
    return {.name = std::move(name),
            .size = size,
            .timeline = Timeline(bytes / size.bytes(), fps),
            .digest = detail::Digest().add(size.width).add_samples(bytes, most_blocks, read).hex()};
  }

  void decode(std::span<const Index> frames, PictureSize /*size*/, const FrameSink& sink) const override {
    for (const Index frame : frames) sink(frame, {rgb_.data() + frame * info().size.bytes(), info().size});
  }

  std::span<const std::uint8_t> rgb_;
};

}  // namespace lockstep
