// Reads a JPEG or PNG file as upright RGB.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/data/file.hpp"
#include "lockstep/data/images/image_header.hpp"
#include "lockstep/data/images/stb.hpp"

namespace lockstep {

namespace detail {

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

}  // namespace detail

/// Whether a file starts as a JPEG or a PNG does, whatever its name.
inline bool is_image_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const std::string start = detail::naming(path, [&] { return detail::LocalFile(path).peek(0, 8); });
  return start.starts_with(detail::jpeg_signature) || start.starts_with(detail::png_signature);
}

/// Applies EXIF orientation, converts grey and CMYK, and drops transparency.
inline Picture read_image(const std::filesystem::path& path) {
  return detail::naming(path, [&] {
    const std::string bytes = detail::LocalFile(path).contents();
    const detail::ImageHeader header = detail::image_header(bytes);
    return Picture{header.shown(), detail::decode_image<std::uint8_t, 3>(bytes, header)};
  });
}

}  // namespace lockstep
