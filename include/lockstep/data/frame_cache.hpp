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

/// Frames are kept in blocks of neighbours, since the next window of a video will start somewhere else. Once the
/// cache is full it keeps what it has, and only the frames that are asked for are decoded. Safe for many threads.
class FrameCache {
 public:
  static constexpr Index block_frames = 16;

  explicit FrameCache(const CacheOptions& options)
      : limit_(options.memory_bytes), disk_(detail::open_disk_cache(options)) {}

  /// As `video->read`, with the same bytes, but in any order.
  void read(const std::shared_ptr<const VideoSource>& video, std::span<const Index> frames, PictureSize size,
            const FrameSink& sink) {
    video->check_unchanged(frames);
    std::map<Index, Filling> filling;  // by block number
    std::vector<Index> to_decode;
    for (auto next = frames.begin(); next != frames.end();) {
      const Block block{video, size, *next / block_frames};
      const std::span<const Index> wanted(next, std::lower_bound(next, frames.end(), block.first() + block_frames));
      next += std::ssize(wanted);
      if (read_from_memory(block, wanted, sink) || read_from_disk(block, wanted, sink)) continue;
      if (filling.try_emplace(block.number, *this, block).first->second.is_kept()) {
        for (Index i = 0; i < block.frames(); ++i) to_decode.push_back(block.first() + i);
      } else {
        to_decode.insert(to_decode.end(), wanted.begin(), wanted.end());
      }
    }
    video->read(to_decode, size, [&](Index frame, PictureView picture) {
      filling.at(frame / block_frames).add(frame, picture);
      if (std::binary_search(frames.begin(), frames.end(), frame)) sink(frame, picture);
    });
  }

  Index memory_bytes() const {
    const std::lock_guard lock(mutex_);
    return used_;
  }

 private:
  using Bytes = std::vector<std::uint8_t>;

  /// Raised by any change to decoding or resizing that alters a pixel, so that older blocks on disk go unused.
  static constexpr Index revision = 1;

  struct Block {
    std::shared_ptr<const VideoSource> video;
    PictureSize size;
    Index number;

    Index first() const { return number * block_frames; }
    Index frames() const { return std::min(block_frames, video->info().timeline.frames() - first()); }
    Index bytes() const { return frames() * size.bytes(); }
    Index offset(Index frame) const { return (frame - first()) * size.bytes(); }
    bool operator<(const Block& other) const { return key() < other.key(); }
    std::tuple<const VideoSource*, Index, int, int> key() const {
      return {video.get(), number, size.width, size.height};
    }
    std::string file_name() const {
      return fmt::format("{}-{}x{}-{}", detail::Digest().add(revision).add(video->info().version).hex(), size.width,
                         size.height, number);
    }
  };

  /// A block on its way in. It holds its room in the cache until its last frame comes or decoding fails.
  class Filling {
   public:
    Filling(FrameCache& cache, const Block& block)
        : cache_(cache),
          block_(block),
          in_memory_(cache.reserve(block.bytes())),
          on_disk_(cache.uses_disk(block) && cache.disk_->reserve(block.bytes())) {}
    Filling(const Filling&) = delete;
    ~Filling() {
      if (in_memory_) cache_.release(block_.bytes());
      if (on_disk_) cache_.disk_->release(block_.bytes());
    }

    bool is_kept() const { return in_memory_ || on_disk_; }

    void add(Index frame, PictureView picture) {
      if (!is_kept()) return;
      bytes_.resize(detail::to_size(block_.bytes()));
      picture.copy_to(bytes_.data() + block_.offset(frame));
      if (frame + 1 < block_.first() + block_.frames()) return;
      if (std::exchange(on_disk_, false)) cache_.disk_->write(block_.file_name(), bytes_);
      if (std::exchange(in_memory_, false)) cache_.keep(block_, std::move(bytes_));
      bytes_ = Bytes();
    }

   private:
    FrameCache& cache_;
    Block block_;
    bool in_memory_;
    bool on_disk_;
    Bytes bytes_;
  };

  bool uses_disk(const Block& block) const { return disk_ && !block.video->info().version.empty(); }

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

  void keep(const Block& block, Bytes&& bytes) {
    const std::lock_guard lock(mutex_);
    if (!blocks_.try_emplace(block, std::move(bytes)).second) used_ -= block.bytes();  // another thread was quicker
  }

  bool read_from_memory(const Block& block, std::span<const Index> frames, const FrameSink& sink) const {
    std::unique_lock lock(mutex_);
    const auto found = blocks_.find(block);
    if (found == blocks_.end()) return false;
    const std::uint8_t* bytes = found->second.data();
    lock.unlock();  // a block never changes or leaves
    for (const Index frame : frames) sink(frame, {bytes + block.offset(frame), block.size});
    return true;
  }

  bool read_from_disk(const Block& block, std::span<const Index> frames, const FrameSink& sink) const {
    if (!uses_disk(block)) return false;
    const std::string name = block.file_name();
    Picture picture{block.size};
    return std::all_of(frames.begin(), frames.end(), [&](Index frame) {
      const bool found = disk_->read(name, block.bytes(), block.offset(frame), picture.rgb);
      if (found) sink(frame, picture.view());
      return found;
    });
  }

  Index limit_;
  Index used_ = 0;
  mutable std::mutex mutex_;
  std::map<Block, Bytes> blocks_;
  std::unique_ptr<detail::DiskCache> disk_;
};

}  // namespace lockstep
