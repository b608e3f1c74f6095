// Fetches an indexed file's packets in decoding order, from one of its entries on.
#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "lockstep/media/ffmpeg/container.hpp"
#include "lockstep/media/ffmpeg/video_index.hpp"
#include "lockstep/media/file.hpp"

namespace lockstep::detail::ffmpeg {

/// Most files are read straight at the indexed places, which spares parsing the container for every clip.
class PacketReader {
 public:
  PacketReader(const std::filesystem::path& path, const LocalFile& file, const VideoIndex& index, std::size_t entry)
      : file_(file), index_(index), next_(to_size(index.entries[entry].packet)) {
    if (index.is_direct) return;
    // Aim one entry early, since a container may land late or split the first packet after a seek differently.
    if (entry > 1 && seek(path, index.entries[entry - 1], index.entries[entry])) return;
    open(path);
    for (std::size_t i = 0; i <= next_; ++i) waiting_ = container_->next(*stream_);
  }

  /// The number of the packet that `next` will give.
  std::size_t position() const { return next_; }

  /// Valid until the next call. Its `pts` is the number of its frame, or -1.
  const AVPacket& next() {
    const bool is_key =
        std::ranges::binary_search(index_.entries, static_cast<int>(next_), {}, &VideoIndex::Entry::packet);
    const VideoIndex::Packet& indexed = index_.packets[next_++];
    AVPacket* packet = index_.is_direct ? read(indexed) : demux();
    if (packet == nullptr || packet->size != indexed.size) throw Error("packet {} cannot be read", next_ - 1);
    packet->pts = indexed.frame;
    packet->flags = is_key ? AV_PKT_FLAG_KEY : 0;  // PNG's decoder, for one, needs to be told
    return *packet;
  }

 private:
  void open(const std::filesystem::path& path) {
    container_ = std::make_unique<Container>(path, file_);
    stream_ = &container_->find_video();
  }

  bool seek(const std::filesystem::path& path, const VideoIndex::Entry& before, const VideoIndex::Entry& entry) {
    const VideoIndex::Packet& wanted = index_.packets[next_];
    open(path);
    container_->seek(*stream_, index_.packets[to_size(before.packet)].position, before.pts);
    while ((waiting_ = container_->next(*stream_)) != nullptr && waiting_->pos <= wanted.position) {
      if (waiting_->pts == entry.pts && waiting_->pos == wanted.position && waiting_->size == wanted.size) return true;
    }
    return false;
  }

  AVPacket* demux() { return waiting_ != nullptr ? std::exchange(waiting_, nullptr) : container_->next(*stream_); }

  AVPacket* read(const VideoIndex::Packet& indexed) {
    if (indexed.size > capacity_ || av_buffer_is_writable(packet_->buf) == 0) {  // too small, or the decoder holds it
      av_packet_unref(packet_.get());
      capacity_ = std::max(capacity_, indexed.size);
      check(av_new_packet(packet_.get(), capacity_), "a packet does not fit in memory");
    }
    packet_->size = indexed.size;
    std::fill_n(packet_->data + indexed.size, AV_INPUT_BUFFER_PADDING_SIZE, 0);
    return file_.read(indexed.position, packet_->data, indexed.size) ? packet_.get() : nullptr;
  }

  const LocalFile& file_;
  const VideoIndex& index_;
  std::size_t next_;
  Handle<AVPacket> packet_ = own(av_packet_alloc());
  int capacity_ = 0;
  std::unique_ptr<Container> container_;
  AVStream* stream_ = nullptr;
  AVPacket* waiting_ = nullptr;  // already taken from the container
};

}  // namespace lockstep::detail::ffmpeg
