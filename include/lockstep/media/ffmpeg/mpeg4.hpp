// The order of the pictures of MPEG-4 part 2 (XviD, DivX), from their headers.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "lockstep/media/bytes.hpp"
#include "lockstep/media/ffmpeg/scan.hpp"

namespace lockstep::detail::ffmpeg {

/// AVI stores no display times, and XviD packs a B picture into the packet of the picture before it, leaving a
/// placeholder in its slot. This gives each picture a packet of its own, and the time of the slot that shows it.
class Mpeg4Pictures {
 public:
  void add(const ScannedPacket& packet, std::string_view bytes) {
    constexpr std::string_view start_code{"\0\0\1\xb6", 4};
    constexpr std::size_t longest_placeholder = 8;  // a header that ends with "not coded"
    slots_.push_back(packet.dts);
    std::size_t begin = 0, start = bytes.find(start_code);
    understood_ = understood_ && start != std::string_view::npos && packet.offset >= 0 && !packet.hidden;
    while (understood_ && start != std::string_view::npos) {
      const std::size_t next = bytes.find(start_code, start + 4), end = std::min(next, bytes.size());
      if (end - start <= longest_placeholder) {
        understood_ = std::ssize(pictures_) >= std::ssize(slots_);  // it must stand for a picture that came early
        return;
      }
      const Index type = number_at(bytes, static_cast<Index>(start) + 4, 1) >> 6;
      ScannedPacket& picture = pictures_.emplace_back(packet);
      picture.offset += static_cast<Index>(begin);
      picture.size = static_cast<int>(end - begin);
      picture.key = type == 0;
      is_b_.push_back(type == 2);
      begin = start = next;
    }
  }

  /// Nothing if the stream holds something that only a decoder can tell.
  std::optional<std::vector<ScannedPacket>> finish() {
    if (!understood_ || pictures_.size() > slots_.size() + 1) return std::nullopt;
    // If the file ends before a placeholder, players have no slot for its last picture.
    pictures_.resize(slots_.size());
    // A B picture is shown at once, and any other when the next such arrives.
    auto slot = slots_.begin();
    std::size_t held = 0;
    for (std::size_t i = 1; i < pictures_.size(); ++i) {
      pictures_[is_b_[i] ? i : std::exchange(held, i)].pts = *slot++;
    }
    pictures_[held].pts = *slot;

    return pictures_;
  }

 private:
  std::vector<ScannedPacket> pictures_;
  std::vector<bool> is_b_;
  std::vector<Index> slots_;
  bool understood_ = true;
};

}  // namespace lockstep::detail::ffmpeg
