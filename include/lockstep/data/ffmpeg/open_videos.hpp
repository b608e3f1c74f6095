// Opens videos, whether they are files or folders of frames.
#pragma once

#include "lockstep/data/ffmpeg/video_file.hpp"
#include "lockstep/data/layouts/open_data_set.hpp"
#include "lockstep/data/video_readers.hpp"

namespace lockstep {

LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_video(const std::filesystem::path& path,
                                                                const VideoOptions& options) {
  return detail::naming(path, [&] {
    return std::filesystem::is_directory(path) ? open_frame_folder(path, options)
                                               : detail::ffmpeg::VideoFile::open(path, options.verify);
  });
}

LOCKSTEP_COMPILED Videos open_videos(const std::filesystem::path& path, const VideoOptions& options) {
  return detail::open_data_set(path, options, open_video);
}

}  // namespace lockstep
