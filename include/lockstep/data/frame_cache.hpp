// Keeps resized frames, in memory and on disk, so that later epochs decode nothing.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "lockstep/core/digest.hpp"
#include "lockstep/data/disk_cache.hpp"
#include "lockstep/media/video_options.hpp"
#include "lockstep/media/video_source.hpp"

namespace lockstep {

/// Frames are kept in chunks of neighbours, since the next window of a video will start somewhere else. Once the
/// cache is full it keeps what it has, and only the frames that are asked for are decoded. Safe for many threads.
class FrameCache {
 public:
  static constexpr Index chunk_frames = 16;

  explicit FrameCache(const CacheOptions& options)
      : limit_(options.memory_bytes), disk_(detail::open_disk_cache(options)) {}

  /// As `video->read`, with the same bytes, but in any order.
  void read(const std::shared_ptr<const VideoSource>& video, std::span<const Index> frames, PictureSize size,
            const FrameSink& sink) {
    video->check_unchanged(frames);
    std::map<Index, Filling> filling;  // by chunk number
    std::vector<Index> to_decode;
    for (auto next = frames.begin(); next != frames.end();) {
      const Chunk chunk{video, size, *next / chunk_frames};
      const std::span<const Index> wanted(next, std::lower_bound(next, frames.end(), chunk.first() + chunk_frames));
      next += std::ssize(wanted);
      if (read_from_memory(chunk, wanted, sink) || read_from_disk(chunk, wanted, sink)) continue;
      if (filling.try_emplace(chunk.number, *this, chunk).first->second.is_kept()) {
        for (Index i = 0; i < chunk.frames(); ++i) to_decode.push_back(chunk.first() + i);
      } else {
        to_decode.insert(to_decode.end(), wanted.begin(), wanted.end());
      }
    }
    video->read(to_decode, size, [&](Index frame, PictureView picture) {
      filling.at(frame / chunk_frames).add(frame, picture);
      if (std::binary_search(frames.begin(), frames.end(), frame)) sink(frame, picture);
    });
  }

  Index memory_bytes() const {
    const std::lock_guard lock(mutex_);
    return used_;
  }

 private:
  using Bytes = std::vector<std::uint8_t>;

  /// Raised by any change to decoding or resizing that alters a pixel, so that older chunks on disk go unused.
  static constexpr Index revision = 1;

  struct Chunk {
    std::shared_ptr<const VideoSource> video;
    PictureSize size;
    Index number;

    Index first() const { return number * chunk_frames; }
    Index frames() const { return std::min(chunk_frames, video->info().timeline.frames() - first()); }
    Index bytes() const { return frames() * size.bytes(); }
    Index offset(Index frame) const { return (frame - first()) * size.bytes(); }
    bool operator<(const Chunk& other) const { return key() < other.key(); }
    std::tuple<const VideoSource*, Index, int, int> key() const {
      return {video.get(), number, size.width, size.height};
    }
    std::string file_name() const {
      return fmt::format("{}-{}x{}-{}", detail::Digest().add(revision).add(video->info().version).hex(), size.width,
                         size.height, number);
    }
  };

  /// A chunk on its way in. It holds its room in the cache until its last frame comes or decoding fails.
  class Filling {
   public:
    Filling(FrameCache& cache, const Chunk& chunk)
        : cache_(cache),
          chunk_(chunk),
          in_memory_(cache.reserve(chunk.bytes())),
          on_disk_(cache.uses_disk(chunk) && cache.disk_->reserve(chunk.bytes())) {}
    Filling(const Filling&) = delete;
    ~Filling() {
      if (in_memory_) cache_.release(chunk_.bytes());
      if (on_disk_) cache_.disk_->release(chunk_.bytes());
    }

    bool is_kept() const { return in_memory_ || on_disk_; }

    void add(Index frame, PictureView picture) {
      if (!is_kept()) return;
      bytes_.resize(detail::to_size(chunk_.bytes()));
      picture.copy_to(bytes_.data() + chunk_.offset(frame));
      if (frame + 1 < chunk_.first() + chunk_.frames()) return;
      if (std::exchange(on_disk_, false)) cache_.disk_->write(chunk_.file_name(), bytes_);
      if (std::exchange(in_memory_, false)) cache_.keep(chunk_, std::move(bytes_));
      bytes_ = Bytes();
    }

   private:
    FrameCache& cache_;
    Chunk chunk_;
    bool in_memory_;
    bool on_disk_;
    Bytes bytes_;
  };

  bool uses_disk(const Chunk& chunk) const { return disk_ && !chunk.video->info().version.empty(); }

  bool reserve(Index bytes) {
    const std::lock_guard lock(mutex_);
    if (used_ + bytes > limit_) return false;
    used_ += bytes;
    return true;
  }

  void release(Index bytes) {
    const std::lock_guard lock(mutex_);
    used_ -= bytes;
  }

  void keep(const Chunk& chunk, Bytes&& bytes) {
    const std::lock_guard lock(mutex_);
    if (!chunks_.try_emplace(chunk, std::move(bytes)).second) used_ -= chunk.bytes();  // another thread was quicker
  }

  bool read_from_memory(const Chunk& chunk, std::span<const Index> frames, const FrameSink& sink) const {
    std::unique_lock lock(mutex_);
    const auto found = chunks_.find(chunk);
    if (found == chunks_.end()) return false;
    const std::uint8_t* bytes = found->second.data();
    lock.unlock();  // a chunk never changes or leaves
    for (const Index frame : frames) sink(frame, {bytes + chunk.offset(frame), chunk.size});
    return true;
  }

  bool read_from_disk(const Chunk& chunk, std::span<const Index> frames, const FrameSink& sink) const {
    if (!uses_disk(chunk)) return false;
    const std::string name = chunk.file_name();
    Picture picture{chunk.size};
    return std::all_of(frames.begin(), frames.end(), [&](Index frame) {
      const bool found = disk_->read(name, chunk.bytes(), chunk.offset(frame), picture.rgb);
      if (found) sink(frame, picture.view());
      return found;
    });
  }

  Index limit_;
  Index used_ = 0;
  mutable std::mutex mutex_;
  std::map<Chunk, Bytes> chunks_;
  std::unique_ptr<detail::DiskCache> disk_;
};

}  // namespace lockstep
