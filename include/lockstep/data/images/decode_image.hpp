// Decodes the bytes of a JPEG or PNG file.
#pragma once

#include <cstdlib>
#include <memory>
#include <string_view>
#include <vector>

#include "lockstep/data/images/image_header.hpp"
#include "lockstep/data/images/stb.hpp"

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

}  // namespace lockstep::detail
