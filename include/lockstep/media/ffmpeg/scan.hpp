// One pass over a file's packets, without decoding them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lockstep/media/ffmpeg/container.hpp"
#include "lockstep/media/file.hpp"
#include "lockstep/media/images/image_header.hpp"

namespace lockstep::detail::ffmpeg {

inline constexpr Index no_time = AV_NOPTS_VALUE;

struct ScannedPacket {
  Index position;  // as the container gives it
  Index offset;    // of its bytes in the file, or -1 if they do not lie there in one piece
  int size;
  Index pts, dts;
  Index duration;  // or 0
  bool key;
  bool hidden;  // by an edit list
};

/// Says where in the file a packet's bytes are. Containers give that place, or that of a short header before it.
inline Index find_bytes(const LocalFile& file, const AVPacket& packet) {
  constexpr Index longest_header = 32;
  const bool changes_decoder = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr ||
                               av_packet_get_side_data(&packet, AV_PKT_DATA_PALETTE, nullptr) != nullptr;
  if (packet.pos < 0 || changes_decoder) return -1;
  const std::size_t found = file.peek(packet.pos, packet.size + longest_header)
                                .find(reinterpret_cast<const char*>(packet.data), 0, to_size(packet.size));
  return found == std::string::npos ? -1 : packet.pos + static_cast<Index>(found);
}

/// Calls `take(const ScannedPacket&, AVPacket&)` for each packet of the stream.
void scan_packets(const LocalFile& file, Container& container, AVStream& stream, auto take) {
  const auto refuse_above_limit = [](Index frames) {
    if (frames > limits::frames) throw Error("it has more than the limit of {} frames", limits::frames);
  };
  const int indexed = avformat_index_get_entries_count(&stream);
  refuse_above_limit(indexed);
  if (const AVIndexEntry* last = avformat_index_get_entry(&stream, indexed - 1); last && last->pos >= file.size()) {
    throw Error("truncated: its index points past its {} bytes", file.size());
  }
  Index count = 0;
  bool in_one_piece = true;
  while (AVPacket* packet = container.next(stream)) {
    refuse_above_limit(++count);
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && (container.get()->iformat->flags & AVFMT_TS_DISCONT) == 0) {
      throw Error("truncated: packet {} is incomplete", count - 1);
    }
    // FFmpeg passes on the incomplete last frame of these two without a word.
    if (container.is("mjpeg")) first_jpeg({reinterpret_cast<const char*>(packet->data), to_size(packet->size)});
    if (container.is("dv") && packet->pos + packet->size > file.size()) {
      throw Error("truncated: frame {} is incomplete", count - 1);
    }
    const Index offset = in_one_piece ? find_bytes(file, *packet) : -1;
    in_one_piece = offset >= 0;
    take(ScannedPacket{packet->pos, offset, packet->size, packet->pts, packet->dts, packet->duration,
                       (packet->flags & AV_PKT_FLAG_KEY) != 0, (packet->flags & AV_PKT_FLAG_DISCARD) != 0},
         *packet);
  }
  if (count == 0) throw Error("its video stream has no frames");
}

}  // namespace lockstep::detail::ffmpeg
