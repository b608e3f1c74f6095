// What a JPEG or PNG file says about itself, and whether all of it is there. Nothing is decoded.
#pragma once

#include <algorithm>
#include <bitset>
#include <string_view>

#include "lockstep/media/bytes.hpp"
#include "lockstep/media/orientation.hpp"

namespace lockstep::detail {

inline constexpr std::string_view jpeg_signature = "\xff\xd8", png_signature = "\x89PNG\r\n\x1a\n";
inline constexpr std::string_view exif_name{"Exif\0\0", 6};

inline bool is_jpeg_or_png(std::string_view bytes) {
  return bytes.starts_with(jpeg_signature) || bytes.starts_with(png_signature);
}

struct ImageHeader {
  enum class Kind { jpeg, grey_png, palette_png, rgb_png };

  Kind kind = Kind::jpeg;
  PictureSize stored;
  Orientation orientation;
  int depth = 8;             // bits in a sample
  std::string_view palette;  // within the file's bytes: three for each colour
  bool lacks_huffman_tables = false;
  bool is_animated = false;  // more pictures follow: it is Motion JPEG or an animated PNG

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

/// Which Huffman tables a JPEG has defined. A table's name is a byte: 0 for DC or 1 for AC, and then its number.
class HuffmanTables {
 public:
  /// Each table is its name, 16 counts and that many symbols. stb_image 2.27 overruns its arrays past 256.
  void define(std::string_view body) {
    for (Index at = 0; at != std::ssize(body);) {
      defined_.set(to_size(number_at(body, at, 1)));
      Index symbols = 0;
      for (Index i = 1; i <= 16; ++i) symbols += number_at(body, at + i, 1);
      at += 17 + symbols;
      if (symbols > 256 || at > std::ssize(body)) throw Error("the JPEG's Huffman tables are damaged");
    }
  }

  bool empty() const { return defined_.none(); }

  /// Whether a scan names a table that is not defined, in place of which the standard's table 0 or 1 then serves.
  /// The scan's header is a count of components, and for each its own number and those of its DC and AC tables.
  bool lacks_any(std::string_view scan) const {
    bool lacks = false;
    for (Index i = 0; i < number_at(scan, 0, 1); ++i) {
      const std::size_t numbers = to_size(number_at(scan, 2 + 2 * i, 1));
      for (const std::size_t name : {numbers >> 4, 0x10 | (numbers & 15)}) {
        if (!defined_[name] && (name & 15) > 1) throw Error("the JPEG's Huffman tables are missing");
        lacks = lacks || !defined_[name];
      }
    }
    return lacks;
  }

 private:
  std::bitset<256> defined_;
};

/// A JPEG up to its end marker, and what follows.
struct FirstJpeg {
  ImageHeader header;
  std::string_view rest;
  bool has_exif = false;
  bool lists_extras = false;  // with MPF or XMP data, by which a photo announces its depth map, gain map or previews
};

/// Walks the markers. Segments are stepped over, since one may hold a thumbnail with an end marker of its own.
inline FirstJpeg first_jpeg(std::string_view bytes) {
  constexpr Index first_frame = 0xc0, last_frame = 0xc2, huffman = 0xc4, first_restart = 0xd0, end_of_image = 0xd9;
  constexpr Index scan = 0xda, quantisation = 0xdb, app1 = 0xe1, app2 = 0xe2;
  FirstJpeg jpeg;
  ImageHeader& header = jpeg.header;
  HuffmanTables tables;
  bool has_quantisation = false, has_scan = false, is_progressive = false;
  for (std::size_t at = bytes.find('\xff'); at != std::string_view::npos; at = bytes.find('\xff', at + 1)) {
    const std::string_view rest = bytes.substr(at);
    const Index marker = number_at(rest, 1, 1);
    if (marker == end_of_image) {
      if (header.stored.width == 0) throw Error("not an ordinary or progressive JPEG: convert it to one");
      if (!has_scan || !has_quantisation)
        throw Error("the JPEG lacks its {}", has_scan ? "quantisation tables" : "scan");
      jpeg.rest = rest.substr(2);
      return jpeg;
    }
    const bool has_body = marker >= first_frame && marker != 0xff && (marker < first_restart || marker > end_of_image);
    if (!has_body || rest.size() < 4) continue;
    const std::size_t length = to_size(number_at(rest, 2, 2));
    if (length + 2 > rest.size()) break;
    const std::string_view body = rest.substr(4, length - 2);
    if (marker <= last_frame) header.stored = PictureSize::checked(number_at(body, 3, 2), number_at(body, 1, 2));
    if (marker == huffman) tables.define(body);
    if (marker == quantisation) has_quantisation = true;
    if (marker == scan) has_scan = true;
    // A progressive JPEG has tables of its own, and its scans also name tables that they do not use.
    if (marker == last_frame) is_progressive = true;
    if (marker == scan && (!is_progressive || tables.empty()) && tables.lacks_any(body))
      header.lacks_huffman_tables = true;
    if (marker == app1 && body.starts_with(exif_name)) {
      jpeg.has_exif = true;
      header.orientation = exif_orientation(body.substr(exif_name.size()));
    }
    if ((marker == app1 && body.starts_with("http://ns.adobe.com/")) || (marker == app2 && body.starts_with("MPF"))) {
      jpeg.lists_extras = true;
    }
    at += 1 + length;
  }
  throw Error("truncated: the JPEG has no end marker");
}

/// Motion JPEG is one JPEG after another, perhaps with padding or a short header between. Cameras also append pictures
/// to a photo, but they announce those, or else make them smaller.
inline ImageHeader jpeg_header(std::string_view bytes) {
  constexpr std::size_t longest_gap = 256;
  auto [header, rest, has_exif, lists_extras] = first_jpeg(bytes);
  rest.remove_prefix(std::min(rest.find_first_not_of('\0'), rest.size()));
  const std::size_t next = rest.substr(0, longest_gap).find("\xff\xd8\xff");
  if (next == std::string_view::npos || lists_extras) return header;
  try {
    header.is_animated = !has_exif || first_jpeg(rest.substr(next)).header.stored == header.stored;
  } catch (const Error&) {
    header.is_animated = false;  // a damaged preview does the photo no harm
  }
  return header;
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
    if (name == "acTL") header.is_animated = number_at(body, 0, 4) > 1;
    if (name != "IEND" || header.stored.width == 0) continue;
    if (header.kind == palette_png && header.palette.empty()) throw Error("the PNG's palette is missing");
    return header;
  }
  throw Error("truncated: the PNG has no end chunk");
}

/// The format is told by the bytes, never by the file's name.
inline ImageHeader image_header(std::string_view bytes) {
  if (!is_jpeg_or_png(bytes)) throw Error("{}", bytes.empty() ? "the file is empty" : "not a JPEG or PNG image");
  const ImageHeader header = bytes.starts_with(jpeg_signature) ? jpeg_header(bytes) : png_header(bytes);
  if (header.is_animated) throw Error("it holds several pictures, so it is a video and not an image");
  return header;
}

}  // namespace lockstep::detail
