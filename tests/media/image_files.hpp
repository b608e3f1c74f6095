// Writes small PNG and JPEG files of kinds that image libraries do not offer.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "data/fixtures.hpp"

namespace lockstep::test {

inline std::string big_endian(Index number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> 8 * bytes);
  return text;
}

/// Bits, most significant first.
class BitString {
 public:
  void add(int value, int bits) {
    for (; bits-- > 0; ++count_) {
      if (count_ % 8 == 0) bytes_ += '\0';
      bytes_.back() = static_cast<char>(bytes_.back() | (value >> bits & 1) << (7 - count_ % 8));
    }
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  int count_ = 0;
};

/// Checksums are left at 0.
inline std::string png_chunk(const std::string& name, const std::string& body) {
  return big_endian(std::ssize(body), 4) + name + body + big_endian(0, 4);
}

enum PngType { grey_png = 0, rgb_png = 2, palette_png = 3, rgba_png = 6 };

inline std::string png_file(PictureSize size, PngType type, int depth, const auto& samples,
                            const std::string& chunks = "") {
  std::string rows;
  for (auto sample = samples.begin(); sample != samples.end();) {
    BitString row;
    for (Index i = 0; i < std::ssize(samples) / size.height; ++i) row.add(*sample++, depth);
    rows += '\0' + row.bytes();
  }
  std::string length = big_endian(~std::ssize(rows), 2) + big_endian(std::ssize(rows), 2);
  std::reverse(length.begin(), length.end());
  const std::string head = big_endian(size.width, 4) + big_endian(size.height, 4) + big_endian(depth << 8 | type, 2);
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", head + big_endian(0, 3)) + chunks +
         png_chunk("IDAT", "\x78\x01\x01" + length + rows + big_endian(0, 4)) + png_chunk("IEND", "");
}

inline std::string png_file(const Picture& picture) { return png_file(picture.size, rgb_png, 8, picture.rgb); }

inline std::string jpeg_segment(int marker, const std::string& body) {
  return big_endian(0xff00 | marker, 2) + big_endian(std::ssize(body) + 2, 2) + body;
}

/// A flat 8x8 picture with these components: baseline, or progressive with one scan of its means.
inline std::string flat_jpeg(const std::vector<int>& components, bool progressive, const std::string& segments = "") {
  std::string frame = big_endian(0x08'0008'0008, 5) + big_endian(std::ssize(components), 1), scan = frame.substr(5);
  BitString data;
  for (Index i = 1; const int component : components) {
    frame += big_endian(i << 16 | 0x1100, 3);
    scan += big_endian(i++ << 8, 2);
    const int mean = component - 128, bits = static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(mean))));
    data.add(bits, 4);
    data.add(mean < 0 ? mean - 1 : mean, bits);
    if (!progressive) data.add(0, 4);  // the end of the block
  }
  // Both Huffman tables code the symbols 0 to 8 as themselves, in four bits.
  const std::string codes = big_endian(9, 4) + std::string(12, '\0') + std::string("\0\1\2\3\4\5\6\7\10", 9);
  return "\xff\xd8" + segments + jpeg_segment(0xdb, '\0' + std::string(64, '\10')) +
         jpeg_segment(progressive ? 0xc2 : 0xc0, frame) + jpeg_segment(0xc4, '\0' + codes + '\x10' + codes) +
         jpeg_segment(0xda, scan + big_endian(progressive ? 0 : 0x3f00, 3)) + data.bytes() + "\xff\xd9";
}

inline std::string exif_data(int orientation, bool little_endian) {
  std::string tiff = little_endian ? "II" : "MM";
  for (const auto& [number, bytes] :
       {std::pair{42, 2}, {8, 4}, {1, 2}, {0x112, 2}, {3, 2}, {1, 4}, {orientation, 2}, {0, 6}}) {
    const std::string field = big_endian(number, bytes);
    tiff += little_endian ? std::string(field.rbegin(), field.rend()) : field;
  }
  return tiff;
}

}  // namespace lockstep::test
