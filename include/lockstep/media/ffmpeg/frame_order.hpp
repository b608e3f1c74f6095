// Which packet holds which frame, and when it is shown.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "lockstep/media/ffmpeg/decoder.hpp"
#include "lockstep/media/ffmpeg/scan.hpp"

namespace lockstep::detail::ffmpeg {

/// For each shown frame, the number of its packet.
using FrameOrder = std::vector<std::size_t>;

inline bool rises(const std::vector<Index>& times) {
  return (times.empty() || times.front() != no_time) &&
         std::adjacent_find(times.begin(), times.end(), std::greater_equal{}) == times.end();
}

/// Whether each packet of this stream is known to hold one shown frame. VP8 has hidden frames in packets of their
/// own, MPEG-4 has placeholders, and an interlaced stream may have a packet for each field.
inline bool has_frame_per_packet(const AVCodecParameters& codec) {
  const AVCodecDescriptor* descriptor = avcodec_descriptor_get(codec.codec_id);
  if (descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0) return true;
  const auto known = {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9, AV_CODEC_ID_AV1, AV_CODEC_ID_MPEG2VIDEO};
  return std::ranges::count(known, codec.codec_id) > 0 && codec.field_order <= AV_FIELD_PROGRESSIVE;
}

/// Sorts packets by their display times. Gives nothing if those cannot be trusted: they are missing or repeated,
/// the clock restarts, the stream begins with frames that lack their references, or it reorders frames and its
/// times do not.
inline std::optional<FrameOrder> order_by_times(const std::vector<ScannedPacket>& packets, bool reorders) {
  constexpr Index deepest_reordering = 64;
  FrameOrder order;
  for (std::size_t i = 0; i < packets.size(); ++i) {
    if (i > 0 && packets[i].dts != no_time && packets[i].dts < packets[i - 1].dts) return std::nullopt;
    if (!packets[i].hidden) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](std::size_t i) { return packets[i].pts; });
  std::vector<Index> times;
  Index latest = 0;
  for (const std::size_t i : order) {
    times.push_back(packets[i].pts);
    latest = std::max(latest, static_cast<Index>(i));
    if (latest - static_cast<Index>(i) > deepest_reordering) return std::nullopt;
  }
  if (order.empty() || !rises(times) || !packets[0].key || times[0] < packets[0].pts) return std::nullopt;
  if (reorders && std::ranges::is_sorted(order)) return std::nullopt;
  return order;
}

/// Decodes a whole stream and notes the packet that each frame came from.
class OrderByDecoding {
 public:
  explicit OrderByDecoding(const AVCodecParameters& codec) : decoder_(codec) {}

  void add(AVPacket& packet) {
    started_ = started_ || (packet.flags & AV_PKT_FLAG_KEY) != 0;
    packet.pts = packets_++;
    packet.flags &= ~AV_PKT_FLAG_DISCARD;
    if (started_) decode(&packet);
  }

  /// The frames that no edit list hides.
  FrameOrder finish(const std::vector<ScannedPacket>& packets) {
    decode(nullptr);
    // Times that were handed out in stored order, as when a raw stream is wrapped, belong to the frames in turn.
    const bool in_turn = order_.size() == packets.size() && std::ranges::is_sorted(packets, {}, &ScannedPacket::pts);
    FrameOrder shown;
    for (std::size_t i = 0; i < order_.size(); ++i) {
      if (!packets[in_turn ? i : order_[i]].hidden) shown.push_back(order_[i]);
    }
    return shown;
  }

 private:
  void decode(const AVPacket* packet) {
    // A recording may begin with packets whose references came before it. They give no frames, and are no damage.
    const bool has_begun = !order_.empty();
    bool damaged = false;
    const bool accepted = decoder_.decode(packet, [&](const AVFrame& frame) {
      damaged = damaged || is_damaged(frame) || frame.pts < 0 || frame.pts >= packets_;
      if (!damaged) order_.push_back(to_size(frame.pts));
    });
    if (damaged || (!accepted && has_begun)) throw Error("it is damaged or truncated near frame {}", order_.size());
  }

  Decoder decoder_;
  FrameOrder order_;
  Index packets_ = 0;
  bool started_ = false;
};

}  // namespace lockstep::detail::ffmpeg
