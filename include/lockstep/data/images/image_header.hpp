// What a JPEG or PNG file says about itself, and whether all of it is there. Nothing is decoded.
#pragma once

#include <string_view>

#include "lockstep/data/bytes.hpp"
#include "lockstep/data/orientation.hpp"

namespace lockstep::detail {

inline constexpr std::string_view jpeg_signature = "\xff\xd8", png_signature = "\x89PNG\r\n\x1a\n";

struct ImageHeader {
  enum class Kind { jpeg, grey_png, palette_png, rgb_png };

  Kind kind = Kind::jpeg;
  PictureSize stored;
  Orientation orientation;
  int depth = 8;             // bits in a sample
  std::string_view palette;  // within the file's bytes: three for each colour

  PictureSize shown() const { return orientation.turn(stored); }
};

/// EXIF data is a TIFF file, whose first directory has 12-byte entries: tag, type, count and value.
inline Orientation exif_orientation(std::string_view tiff) {
  constexpr Index orientation_tag = 0x0112;
  const ByteOrder order = tiff.starts_with("II") ? ByteOrder::little : ByteOrder::big;
  const Index directory = number_at(tiff, 4, 4, order);
  for (Index i = 0; i < number_at(tiff, directory, 2, order); ++i) {
    const Index entry = directory + 2 + 12 * i;
    if (number_at(tiff, entry, 2, order) != orientation_tag) continue;
    return Orientation::from_exif(number_at(tiff, entry + 8, 2, order));
  }
  return {};
}

/// Each table is a byte of names, 16 counts and that many symbols. stb_image 2.27 overruns its arrays past 256.
inline void check_huffman_tables(std::string_view body) {
  for (Index at = 0; at != std::ssize(body);) {
    Index symbols = 0;
    for (Index i = 1; i <= 16; ++i) symbols += number_at(body, at + i, 1);
    at += 17 + symbols;
    if (symbols > 256 || at > std::ssize(body)) throw Error("the JPEG's Huffman tables are damaged");
  }
}

/// Walks the markers. Segments are stepped over, since one may hold a thumbnail with an end marker of its own.
inline ImageHeader jpeg_header(std::string_view bytes) {
  constexpr Index first_frame = 0xc0, last_frame = 0xc2, huffman = 0xc4;
  constexpr Index first_restart = 0xd0, end_of_image = 0xd9, exif = 0xe1;
  constexpr std::string_view exif_name{"Exif\0\0", 6};
  ImageHeader header;
  for (std::size_t at = bytes.find('\xff'); at != std::string_view::npos; at = bytes.find('\xff', at + 1)) {
    const std::string_view rest = bytes.substr(at);
    const Index marker = number_at(rest, 1, 1);
    if (marker == end_of_image && header.stored.width > 0) return header;
    if (marker == end_of_image) throw Error("not an ordinary or progressive JPEG: convert it to one");
    const bool has_body = marker >= first_frame && marker != 0xff && (marker < first_restart || marker > end_of_image);
    if (!has_body || rest.size() < 4) continue;
    const std::size_t length = to_size(number_at(rest, 2, 2));
    if (length + 2 > rest.size()) break;
    const std::string_view body = rest.substr(4, length - 2);
    if (marker <= last_frame) header.stored = PictureSize::checked(number_at(body, 3, 2), number_at(body, 1, 2));
    if (marker == huffman) check_huffman_tables(body);
    if (marker == exif && body.starts_with(exif_name)) header.orientation = exif_orientation(body.substr(6));
    at += 1 + length;
  }
  throw Error("truncated: the JPEG has no end marker");
}

/// Walks the chunks: length, name, body and checksum.
inline ImageHeader png_header(std::string_view bytes) {
  using enum ImageHeader::Kind;
  ImageHeader header;
  for (Index at = 8; at + 12 + number_at(bytes, at, 4) <= std::ssize(bytes); at += 12 + number_at(bytes, at, 4)) {
    const std::string_view name = bytes.substr(to_size(at + 4), 4);
    const std::string_view body = bytes.substr(to_size(at + 8), to_size(number_at(bytes, at, 4)));
    if (name == "IHDR") {
      const Index colour_type = number_at(body, 9, 1);
      header.kind = colour_type == 3 ? palette_png : (colour_type & 2) != 0 ? rgb_png : grey_png;
      header.stored = PictureSize::checked(number_at(body, 0, 4), number_at(body, 4, 4));
      header.depth = static_cast<int>(number_at(body, 8, 1));
    }
    if (name == "PLTE") header.palette = body;
    if (name == "eXIf") header.orientation = exif_orientation(body);
    if (name == "IEND" && header.stored.width > 0) return header;
  }
  throw Error("truncated: the PNG has no end chunk");
}

/// The format is told by the bytes, never by the file's name.
inline ImageHeader image_header(std::string_view bytes) {
  if (bytes.starts_with(jpeg_signature)) return jpeg_header(bytes);
  if (bytes.starts_with(png_signature)) return png_header(bytes);
  throw Error("{}", bytes.empty() ? "the file is empty" : "not a JPEG or PNG image");
}

}  // namespace lockstep::detail
