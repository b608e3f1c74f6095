// Writes TensorBoard's event files. A record is its length, that length's checksum, an `Event` message, and the
// message's checksum. The fields are those of TensorBoard's event.proto, summary.proto and histogram.proto.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <protozero/pbf_writer.hpp>
#include <span>

#include "lockstep/io/png.hpp"

namespace lockstep {

namespace detail {
/// CRC-32C, rotated and offset as the format asks.
inline std::uint32_t masked_crc(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest & 1) * 0x82f63b78;
      remainders[byte] = rest;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) crc = crc >> 8 ^ table[(crc ^ static_cast<unsigned char>(byte)) & 255];
  return std::rotr(~crc, 15) + 0xa282ead8;
}
}  // namespace detail

/// Add values, then `write` them under a step. TensorBoard sees them at once.
class EventFile {
 public:
  /// Starts a new file in `folder`. TensorBoard forgets what the earlier ones hold from `first_step` on.
  EventFile(const std::filesystem::path& folder, std::int64_t first_step) {
    for (int number = 1; path_.empty() || exists(path_); ++number) {  // it reads them in the order of their names
      path_ = folder / fmt::format("events.out.tfevents.{:06}", number);
    }
    out_.open(path_, std::ios::binary);
    event(0, file_version, "brain.Event:2");
    std::string log;
    protozero::pbf_writer(log).add_enum(/*status*/ 1, /*START*/ 1);
    event(first_step, session_log, log);
  }

  void add_scalar(std::string_view tag, double number) {
    add(tag, [&](Message& value) { value.add_float(/*simple_value*/ 2, static_cast<float>(number)); });
  }

  /// Of the finite values. Of very many it takes an even sample, whose stride is a prime so as to meet every channel.
  void add_histogram(std::string_view tag, std::span<const float> values) {
    constexpr std::size_t buckets = 30;
    const std::size_t stride = values.size() > 2'000'000 ? 1009 : values.size() > 50'000 ? 31 : 1;
    std::vector<double> sample;
    for (std::size_t i = 0; i < values.size(); i += stride) {
      if (std::isfinite(values[i])) sample.push_back(values[i]);
    }
    if (sample.empty()) return;
    const auto range = std::ranges::minmax(sample);
    const double width = (range.max - range.min) / buckets;
    std::array<double, buckets> limits{}, counts{};
    double sum = 0, squares = 0;
    for (std::size_t k = 0; k < buckets; ++k) limits[k] = range.min + width * static_cast<double>(k + 1);
    for (const double x : sample) {
      counts[width > 0 ? std::min(static_cast<std::size_t>((x - range.min) / width), buckets - 1) : 0] += 1;
      sum += x;
      squares += x * x;
    }
    add(tag, [&](Message& value) {
      Message histogram(value, /*histo*/ 5);
      protozero::pbf_tag_type field = 1;
      for (const double number : {range.min, range.max, static_cast<double>(sample.size()), sum, squares}) {
        histogram.add_double(field++, number);
      }
      histogram.add_packed_double(field, limits.begin(), limits.end());
      histogram.add_packed_double(field + 1, counts.begin(), counts.end());
    });
  }

  /// `rgb` is [height][width][3].
  void add_image(std::string_view tag, const std::uint8_t* rgb, int width, int height) {
    add(tag, [&](Message& value) {
      Message image(value, /*image*/ 4);
      image.add_int32(/*height*/ 1, height);
      image.add_int32(/*width*/ 2, width);
      image.add_int32(/*colorspace*/ 3, 3);
      image.add_bytes(/*encoded_image_string*/ 4, encode_png(rgb, width, height));
    });
  }

  void write(std::int64_t step) {
    event(step, summary, summary_);
    summary_.clear();
  }

 private:
  using Message = protozero::pbf_writer;
  enum EventField : protozero::pbf_tag_type { wall_time = 1, event_step, file_version, summary = 5, session_log = 7 };

  void add(std::string_view tag, auto fill) {
    Message values(summary_), value(values, /*value*/ 1);
    value.add_string(/*tag*/ 1, tag.data(), tag.size());
    fill(value);
  }

  void event(std::int64_t step, EventField field, const std::string& content) {
    std::string bytes;
    Message message(bytes);
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    message.add_double(wall_time, now.count());
    message.add_int64(event_step, step);
    message.add_bytes(field, content);
    const std::uint64_t length = bytes.size();
    for (const std::string_view part :
         {{reinterpret_cast<const char*>(&length), sizeof length}, std::string_view(bytes)}) {
      const std::uint32_t checksum = detail::masked_crc(part);
      (out_ << part).write(reinterpret_cast<const char*>(&checksum), sizeof checksum);
    }
    if (!out_.flush()) throw Error("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
  }

  std::filesystem::path path_;
  std::ofstream out_;
  std::string summary_;
};

}  // namespace lockstep
