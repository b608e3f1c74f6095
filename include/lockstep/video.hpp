// Video files, through FFmpeg's libraries, and data sets of them.
#pragma once

#include <filesystem>
#include <memory>

#include "lockstep/data/ffmpeg/video_file.hpp"
#include "lockstep/image.hpp"

namespace lockstep {

/// Opens one video: a local file, or a folder of numbered frames.
inline std::shared_ptr<const VideoSource> open_video(const std::filesystem::path& path,
                                                     const VideoOptions& options = {}) {
  return detail::naming(path, [&] {
    return std::filesystem::is_directory(path) ? open_frame_folder(path, options)
                                               : detail::ffmpeg::VideoFile::open(path, options.verify);
  });
}

/// Opens a data set in any of the layouts of docs/data.md. `path` is its folder, or its CSV manifest.
inline Videos open_videos(const std::filesystem::path& path, const VideoOptions& options = {}) {
  return detail::open_data_set(path, options, open_video);
}

}  // namespace lockstep
