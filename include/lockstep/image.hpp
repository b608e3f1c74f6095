// Images, masks, and data sets whose videos are folders of frames. Needs stb_image, but not FFmpeg.
#pragma once

#include <filesystem>

#include "lockstep/data/images/frame_folder.hpp"
#include "lockstep/data/images/read_image.hpp"
#include "lockstep/data/images/read_mask.hpp"
#include "lockstep/data/layouts/open_data_set.hpp"
#include "lockstep/data/loader.hpp"
#include "lockstep/train/video_task.hpp"

namespace lockstep {

/// Opens a data set in any of the layouts of docs/data.md, in which every video is a folder of numbered frames.
inline Videos open_frame_folders(const std::filesystem::path& path, const VideoOptions& options = {}) {
  return detail::open_data_set(path, options, [](const std::filesystem::path& video, const VideoOptions& how) {
    if (std::filesystem::is_regular_file(video)) {
      throw Error("{}: not a folder of frames: video files need open_videos of lockstep/video.hpp", video.string());
    }
    return open_frame_folder(video, how);
  });
}

}  // namespace lockstep
