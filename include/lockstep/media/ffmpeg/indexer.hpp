// Reads a video file through once, to make its index.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "lockstep/media/ffmpeg/frame_times.hpp"
#include "lockstep/media/ffmpeg/mpeg4.hpp"
#include "lockstep/media/ffmpeg/truncation.hpp"
#include "lockstep/media/ffmpeg/video_index.hpp"
#include "lockstep/media/video_options.hpp"

namespace lockstep::detail::ffmpeg {

/// The matrix shows the stored point (x, y) at (ax + cy, bx + dy). The nearest quarter turn is taken.
inline Orientation orientation_of(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* side_data = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  const std::uint8_t* bytes = side_data != nullptr ? side_data->data : nullptr;
#else
  const std::uint8_t* bytes = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
  if (bytes == nullptr) return {};
  const auto* matrix = reinterpret_cast<const std::int32_t*>(bytes);
  const Index a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
  return std::abs(b) > std::abs(a) ? Orientation{true, c < 0, b < 0} : Orientation{false, a < 0, d < 0};
}

/// In HEVC, a frame that its own temporal layer does not refer to may still serve a higher one.
inline bool can_skip_unreferenced(const AVCodecParameters& codec) {
  if (codec.codec_id != AV_CODEC_ID_HEVC) {
    return std::ranges::count(std::array{AV_CODEC_ID_H264, AV_CODEC_ID_MPEG4, AV_CODEC_ID_MPEG2VIDEO}, codec.codec_id) >
           0;
  }
  const std::string_view record(reinterpret_cast<const char*>(codec.extradata), to_size(codec.extradata_size));
  return number_at(record, 0, 1) == 1 && (number_at(record, 21, 1) >> 3 & 7) == 1;  // hvcC's version and layer count
}

class Indexer {
 public:
  /// Frames are put in order by their times where those can be trusted, and otherwise by decoding them all.
  static VideoIndex index(const std::filesystem::path& path, const LocalFile& file, const VideoOptions& options) {
    refuse_truncated(file);
    refuse_joined(file);
    if (!options.verify) {
      if (Indexer quick(path, file); quick.read_times()) return quick.finish(options);
    }
    Indexer thorough(path, file);
    thorough.decode_all();
    return thorough.finish(options);
  }

 private:
  Indexer(const std::filesystem::path& path, const LocalFile& file)
      : file_(file),
        container_(path, file),
        stream_(container_.find_video()),
        codec_(*stream_.codecpar),
        first_frames_(codec_) {
    check(avcodec_parameters_copy(index_.codec.get(), &codec_), "its video parameters are damaged");
    index_.orientation = orientation_of(stream_);
    const AVRational rate = av_guess_frame_rate(container_.get(), &stream_, nullptr);
    clock_ = {.tick = av_q2d(stream_.time_base),
              .fps = rate.num > 0 ? av_q2d(rate) : 25,
              .may_jump = (container_.get()->iformat->flags & AVFMT_TS_DISCONT) != 0};
  }

  bool read_times() {
    const bool is_mpeg4 = codec_.codec_id == AV_CODEC_ID_MPEG4;
    if (!is_mpeg4 && !has_frame_per_packet(codec_)) return false;
    Mpeg4Pictures mpeg4;
    scan_packets(file_, container_, stream_, [&](const ScannedPacket& scanned, AVPacket& packet) {
      keep(scanned, packet);
      if (is_mpeg4) mpeg4.add(scanned, {reinterpret_cast<const char*>(packet.data), to_size(packet.size)});
    });
    if (is_mpeg4) {
      auto pictures = mpeg4.finish();
      if (!pictures) return false;
      packets_ = std::move(*pictures);
    }
    order_ = order_by_times(packets_, !is_mpeg4 && codec_.video_delay > 0).value_or(FrameOrder{});
    index_.can_skip = can_skip_unreferenced(codec_);
    return !order_.empty();
  }

  void decode_all() {
    OrderByDecoding order(codec_);
    scan_packets(file_, container_, stream_, [&](const ScannedPacket& scanned, AVPacket& packet) {
      keep(scanned, packet);
      order.add(packet);
    });
    order_ = order.finish(packets_);
  }

  void keep(const ScannedPacket& scanned, const AVPacket& packet) {
    packets_.push_back(scanned);
    measure(&packet);
  }

  /// Decodes until the first frame gives the size. Headers may give that of a later frame, or none.
  void measure(const AVPacket* packet) {
    if (index_.size.width > 0) return;
    first_frames_.decode(packet, [&](AVFrame& frame) {
      if (index_.size.width > 0) return;
      const AVRational aspect = av_guess_sample_aspect_ratio(container_.get(), &stream_, &frame);
      const Index width = aspect.num > 0 ? std::llround(frame.width * av_q2d(aspect)) : frame.width;
      index_.size = index_.orientation.turn(PictureSize::checked(width, frame.height));
    });
  }

  Timeline make_timeline(const VideoOptions& options) {
    // Motion JPEG is a folder of frames in one file: it has no times, and no rate.
    if (container_.is("mjpeg") || container_.is("mpjpeg")) return {std::ssize(order_), options.folder_fps};
    // Where MP4 reorders frames, FFmpeg gives the last packet a guessed duration, but the track's own length tells it.
    ScannedPacket& last = packets_.back();
    if (container_.is("mov") && stream_.duration > 0 && last.dts >= 0 && packets_[0].dts != no_time) {
      last.duration = std::max(last.duration, stream_.duration - last.dts + std::min<Index>(packets_[0].dts, 0));
    }
    return FrameTimes::timeline(packets_, order_, clock_);
  }

  VideoIndex finish(const VideoOptions& options) {
    measure(nullptr);
    if (order_.empty() || index_.size.width == 0) throw Error("none of its frames can be decoded");
    index_.timeline = make_timeline(options);
    index_.is_direct = packets_.back().offset >= 0;
    index_.packets.reserve(packets_.size());
    for (const ScannedPacket& packet : packets_) {
      index_.packets.push_back({index_.is_direct ? packet.offset : packet.position, packet.size, -1});
    }
    for (std::size_t frame = 0; frame < order_.size(); ++frame)
      index_.packets[order_[frame]].frame = static_cast<int>(frame);
    for (std::size_t i = 0; i < packets_.size(); ++i) {
      const VideoIndex::Packet& packet = index_.packets[i];
      const bool is_first = index_.entries.empty();
      if (!packets_[i].key || (!is_first && (packet.frame <= index_.entries.back().frame || packet.position < 0)))
        continue;
      index_.entries.push_back({static_cast<int>(i), is_first ? 0 : packet.frame, packets_[i].pts});
    }
    return std::move(index_);
  }

  const LocalFile& file_;
  Container container_;
  AVStream& stream_;
  const AVCodecParameters& codec_;
  Decoder first_frames_;
  StreamClock clock_{};
  std::vector<ScannedPacket> packets_;
  FrameOrder order_;
  VideoIndex index_;
};

}  // namespace lockstep::detail::ffmpeg
