// Opens videos, whether they are files or folders of frames.
#pragma once

#include "lockstep/data/layouts/open_data_set.hpp"
#include "lockstep/data/video_readers.hpp"
#include "lockstep/media/ffmpeg/still_image.hpp"
#include "lockstep/media/ffmpeg/video_file.hpp"

namespace lockstep {

LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_video(const std::filesystem::path& path,
                                                                const VideoOptions& options) {
  return detail::naming(path, [&] {
    if (std::filesystem::is_directory(path))
      return detail::open_frames(path, options, detail::ffmpeg::decode_still_image);
    auto video = detail::ffmpeg::VideoFile::open(path, options);
    if (video->info().timeline.frames() > 1 || !detail::has_image_extension(path)) return video;
    throw Error("not a video, but one image: give the folder of frames");
  });
}

LOCKSTEP_COMPILED std::optional<Picture> read_still_image(const std::filesystem::path& path) {
  if (is_image_file(path)) return read_image(path);
  if (!std::filesystem::is_regular_file(path) || !detail::has_image_extension(path)) return std::nullopt;
  return detail::naming(path, [&]() -> std::optional<Picture> {
    const detail::LocalFile file(path);
    if (detail::is_jpeg_or_png(file.peek(0))) return std::nullopt;  // Motion JPEG or an animated PNG
    return detail::ffmpeg::decode_still_image(path, file.contents());
  });
}

LOCKSTEP_COMPILED Videos open_videos(const std::filesystem::path& path, const VideoOptions& options) {
  return detail::open_data_set(path, options, open_video);
}

}  // namespace lockstep
