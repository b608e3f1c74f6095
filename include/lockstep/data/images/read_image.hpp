// Reads a JPEG or PNG file as upright RGB.
#pragma once

#include "lockstep/data/image_readers.hpp"
#include "lockstep/media/file.hpp"
#include "lockstep/media/images/decode_image.hpp"

namespace lockstep {

LOCKSTEP_COMPILED bool is_image_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  return detail::naming(path, [&] {
    const detail::LocalFile file(path);
    if (!detail::is_jpeg_or_png(file.peek(0))) return false;
    if (file.size() > limits::file_bytes) return false;  // only a video is this long
    const std::string bytes = file.contents();
    try {
      return !(bytes.starts_with(detail::jpeg_signature) ? detail::jpeg_header : detail::png_header)(bytes).is_animated;
    } catch (const Error&) {
      return true;  // a damaged image, of which `read_image` will give the cause
    }
  });
}

LOCKSTEP_COMPILED Picture read_image(const std::filesystem::path& path) {
  return detail::naming(path, [&] { return detail::decode_picture(detail::LocalFile(path).contents()); });
}

}  // namespace lockstep
