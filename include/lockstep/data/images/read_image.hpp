// Reads a JPEG or PNG file as upright RGB.
#pragma once

#include "lockstep/data/file.hpp"
#include "lockstep/data/image_readers.hpp"
#include "lockstep/data/images/decode_image.hpp"

namespace lockstep {

LOCKSTEP_COMPILED bool is_image_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const std::string start = detail::naming(path, [&] { return detail::LocalFile(path).peek(0, 8); });
  return start.starts_with(detail::jpeg_signature) || start.starts_with(detail::png_signature);
}

LOCKSTEP_COMPILED Picture read_image(const std::filesystem::path& path) {
  return detail::naming(path, [&] {
    const std::string bytes = detail::LocalFile(path).contents();
    const detail::ImageHeader header = detail::image_header(bytes);
    return Picture{header.shown(), detail::decode_image<std::uint8_t, 3>(bytes, header)};
  });
}

}  // namespace lockstep
