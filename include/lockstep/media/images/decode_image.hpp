// Decodes the bytes of a JPEG or PNG file.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/io/stb_write.hpp"
#include "lockstep/media/images/image_header.hpp"
#include "lockstep/media/images/stb.hpp"

namespace lockstep::detail {

/// The upright picture as [height][width][Channels], in samples of 8 or 16 bits.
template <class Sample, int Channels>
std::vector<Sample> decode_image(std::string_view bytes, const ImageHeader& header) {
  const auto load = [](auto... arguments) {
    if constexpr (sizeof(Sample) == 1) {
      return stb::stbi_load_from_memory(arguments...);
    } else {
      return stb::stbi_load_16_from_memory(arguments...);
    }
  };
  PictureSize size;
  const auto release = [](Sample* samples) { std::free(samples); };
  const std::unique_ptr<Sample, decltype(release)> stored(
      load(reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()), &size.width,
           &size.height, nullptr, Channels),
      release);
  if (!stored || size != header.stored) throw Error("the image data is damaged");
  std::vector<Sample> shown(stored.get(), stored.get() + size.pixels() * Channels);
  if (!header.orientation.is_upright()) header.orientation.apply<Channels>(stored.get(), size, shown.data());
  return shown;
}

/// A DHT segment with the typical Huffman tables of the JPEG standard's annex K. stb_image_write codes every picture
/// with them, so they are taken from one.
inline std::string standard_huffman_tables() {
  std::string jpeg;
  const auto append = [](void* text, void* bytes, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), to_size(size));
  };
  stb::stbi_write_jpg_to_func(append, &jpeg, 1, 1, 3, Rgb{}.data(), /*quality=*/100);
  const std::string_view segment = std::string_view(jpeg).substr(jpeg.find("\xff\xc4"));
  return std::string(segment.substr(0, 2 + to_size(number_at(segment, 2, 2))));
}

inline constexpr std::size_t full_palette_bytes = std::size_t{3} * 256;

/// A PNG file with other colours in its palette. The chunk's checksum goes stale, but stb_image checks none.
inline std::string with_palette(std::string_view bytes, const ImageHeader& header, std::string colours) {
  colours.resize(full_palette_bytes);
  const std::string length_and_name("\0\0\3\0PLTE", 8);
  const std::size_t chunk = to_size(header.palette.data() - bytes.data()) - length_and_name.size();
  return std::string(bytes).replace(chunk, length_and_name.size() + header.palette.size(), length_and_name + colours);
}

/// Supplies what stb_image would take from uninitialised memory: the Huffman tables that webcams and Motion JPEG leave
/// out, and black for indices beyond a short palette.
inline Picture decode_picture(std::string_view bytes) {
  const ImageHeader header = image_header(bytes);
  std::string completed;
  if (header.lacks_huffman_tables) {
    completed = std::string(bytes).insert(jpeg_signature.size(), standard_huffman_tables());
  } else if (header.kind == ImageHeader::Kind::palette_png && header.palette.size() < full_palette_bytes) {
    completed = with_palette(bytes, header, std::string(header.palette));
  }
  return {header.shown(), decode_image<std::uint8_t, 3>(completed.empty() ? bytes : completed, header)};
}

}  // namespace lockstep::detail
