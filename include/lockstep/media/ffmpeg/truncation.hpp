// Finds files that were cut short or joined, of which FFmpeg often decodes a part without an error.
#pragma once

#include <bit>
#include <set>
#include <string>

#include "lockstep/io/file_names.hpp"
#include "lockstep/media/bytes.hpp"
#include "lockstep/media/file.hpp"

namespace lockstep::detail::ffmpeg {

// Each of these walks a container's outer parts by their stated lengths, and returns where the last one ends.
// It stops at anything else, since cameras and editors append data of their own.

/// MP4 and QuickTime: a 32-bit length, a name, and a 64-bit length if the first was 1.
/// The boxes' names are added to `names`.
inline Index end_of_boxes(const LocalFile& file, std::multiset<std::string>& names) {
  Index at = 0;
  while (at < file.size()) {
    const std::string head = file.peek(at);
    const Index length = number_at(head, 0, 4) == 1 ? number_at(head, 9, 7) : number_at(head, 0, 4);
    const bool matters = is_one_of(head.substr(4, 4), {"mdat", "moov", "moof"});
    if (length < 8 || (!matters && at + length > file.size())) break;
    names.insert(head.substr(4, 4));
    at += length;
  }
  return at;
}

/// AVI: one RIFF chunk for each gigabyte or so. A file written to a pipe leaves the length open.
inline Index end_of_riff(const LocalFile& file) {
  Index at = 0;
  while (at < file.size()) {
    const std::string head = file.peek(round_up(at, 2));
    const Index length = number_at(head, 4, 4, ByteOrder::little);
    if (!head.starts_with("RIFF") || length == 0 || length == 0xffffffff) break;
    at = round_up(at, 2) + 8 + length;
  }
  return at;
}

/// Matroska and WebM: a name and a length, each as many bytes long as its first byte has leading zeros, plus one.
/// A live recording leaves the lengths of its outer parts open, as all ones, and those parts are entered.
inline Index end_of_elements(const LocalFile& file) {
  constexpr Index segment = 0x18538067;
  Index at = 0;
  while (at < file.size()) {
    const std::string head = file.peek(at);
    const auto width = [&](int offset) {
      return std::countl_zero(static_cast<std::uint8_t>(head[to_size(offset)])) + 1;
    };
    const int name_bytes = width(0), length_bytes = width(name_bytes);
    if (name_bytes > 4 || length_bytes > 8) break;
    const Index open = (Index{1} << 7 * length_bytes) - 1;
    const Index length = number_at(head, name_bytes, length_bytes) & open;
    at += name_bytes + length_bytes + (length == open ? 0 : length);
    if (number_at(head, 0, name_bytes) == segment && length != open) break;
  }
  return at;
}

/// Flash video: after 13 bytes, tags of sound, pictures or data, each with 15 bytes around its body.
inline Index end_of_tags(const LocalFile& file) {
  Index at = 13;
  while (at < file.size()) {
    const std::string head = file.peek(at);
    if (head[0] != 8 && head[0] != 9 && head[0] != 18) break;
    at += 15 + number_at(head, 1, 3);
  }
  return at;
}

/// MPEG transport streams: packets of 188 bytes that start with `G`, or of 192 with a time stamp before that.
inline Index end_of_transport_packets(const LocalFile& file) {
  for (const Index length : {188, 192}) {
    const std::string head = file.peek(length - 188, 4 * length);
    const auto is_start = [&](Index packet) { return head[to_size(packet * length)] == 'G'; };
    if (!is_start(0) || !is_start(1) || !is_start(2) || !is_start(3)) continue;
    const Index whole_packets = file.size() / length * length;
    return file.is_padding_from(whole_packets) ? whole_packets : whole_packets + length;
  }
  return 0;
}

inline bool starts_with_box(const std::string& head) {
  return is_one_of(head.substr(4, 4), {"ftyp", "moov", "mdat", "wide", "free"});
}

inline Index promised_bytes(const LocalFile& file) {
  const std::string head = file.peek(0);
  if (std::multiset<std::string> names; starts_with_box(head)) return end_of_boxes(file, names);
  if (head.starts_with("RIFF")) return end_of_riff(file);
  if (head.starts_with("\x1a\x45\xdf\xa3")) return end_of_elements(file);
  if (head.starts_with("FLV")) return end_of_tags(file);
  return end_of_transport_packets(file);
}

inline void refuse_truncated(const LocalFile& file) {
  if (file.size() == 0) throw Error("the file is empty");
  const Index promised = promised_bytes(file);
  if (promised > file.size()) throw Error("truncated: it ends after {} of at least {} bytes", file.size(), promised);
}

/// Whether a second MP4, FLV or ASF file follows the first, as after `cat`. FFmpeg would stop at the end of the first.
inline bool is_joined(const LocalFile& file) {
  const std::string head = file.peek(0);
  if (std::multiset<std::string> names; starts_with_box(head)) {
    end_of_boxes(file, names);
    // FFmpeg does go on through fragments.
    return names.count("moov") > 1 && names.count("mdat") > 1 && !names.contains("moof");
  }
  if (head.starts_with("FLV")) return file.peek(end_of_tags(file)).starts_with("FLV");
  if (!head.starts_with("\x30\x26\xb2\x75")) return false;
  // ASF's objects begin with a 16-byte name and their length. A file begins with its one header object.
  for (Index at = 0, length = 0; at < file.size(); at += length) {
    if (at > 0 && file.peek(at) == head) return true;
    length = number_at(file.peek(at + 16), 0, 6, ByteOrder::little);
    if (length < 24) break;
  }
  return false;
}

inline void refuse_joined(const LocalFile& file) {
  if (is_joined(file))
    throw Error("it is several files joined end to end: part them, or join them with ffmpeg's concat");
}

}  // namespace lockstep::detail::ffmpeg
