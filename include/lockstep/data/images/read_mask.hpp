// Reads a PNG file as a class number for each pixel.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "lockstep/data/image_readers.hpp"
#include "lockstep/media/file.hpp"
#include "lockstep/media/images/decode_image.hpp"

namespace lockstep {

namespace detail {

/// stb_image stretches 1, 2 and 4 bits to the range of a byte.
inline std::vector<std::uint16_t> grey_classes(std::string_view bytes, const ImageHeader& header, int depth) {
  if (depth == 16) return decode_image<std::uint16_t, 1>(bytes, header);
  const auto levels = decode_image<std::uint8_t, 1>(bytes, header);
  const int step = 255 / ((1 << depth) - 1);
  std::vector<std::uint16_t> classes(levels.size());
  for (std::size_t i = 0; i < levels.size(); ++i) classes[i] = static_cast<std::uint16_t>(levels[i] / step);
  return classes;
}

/// stb_image gives a palette's colours, so each of the 256 indices first gets the grey of its own number. That includes
/// indices beyond the file's palette, as the 255 of unlabelled pixels often is.
inline std::vector<std::uint16_t> palette_classes(std::string_view bytes, const ImageHeader& header) {
  std::string greys;
  for (std::size_t i = 0; i < full_palette_bytes; ++i) greys += static_cast<char>(i / 3);
  return grey_classes(with_palette(bytes, header, greys), header, 8);
}

inline std::vector<std::uint16_t> colour_classes(std::string_view bytes, const ImageHeader& header,
                                                 const ColourTable& colours) {
  if (colours.empty()) throw Error("it holds RGB colours, not class indices: give a colour table");
  const auto rgb = decode_image<std::uint8_t, 3>(bytes, header);
  std::vector<std::uint16_t> classes(rgb.size() / 3);
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const std::array colour{rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]};
    const auto found = colours.find(colour);
    if (found == colours.end()) {
      const auto width = to_size(header.shown().width);
      throw Error("the colour {},{},{} at pixel ({}, {}) is not in the colour table", colour[0], colour[1], colour[2],
                  i % width, i / width);
    }
    classes[i] = found->second;
  }
  return classes;
}

}  // namespace detail

LOCKSTEP_COMPILED Mask read_mask(const std::filesystem::path& path, const ColourTable& colours) {
  return detail::naming(path, [&]() -> Mask {
    using enum detail::ImageHeader::Kind;
    const std::string bytes = detail::LocalFile(path).contents();
    const detail::ImageHeader header = detail::image_header(bytes);
    if (header.kind == grey_png) return {header.shown(), detail::grey_classes(bytes, header, header.depth)};
    if (header.kind == palette_png) return {header.shown(), detail::palette_classes(bytes, header)};
    if (header.kind == rgb_png) return {header.shown(), detail::colour_classes(bytes, header, colours)};
    throw Error("a JPEG is lossy, so its values are not class indices: save masks as PNG");
  });
}

}  // namespace lockstep
