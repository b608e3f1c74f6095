// What reads video files, and the data sets that are made of them.
#pragma once

#include <filesystem>
#include <memory>

#include "lockstep/data/image_readers.hpp"

namespace lockstep {

/// Opens one video: a local file, or a folder of numbered frames.
LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_video(const std::filesystem::path& path,
                                                                const VideoOptions& options = {});

/// Opens a data set in any of the layouts of docs/data.md. `path` is its folder, or its CSV manifest.
LOCKSTEP_COMPILED Videos open_videos(const std::filesystem::path& path, const VideoOptions& options = {});

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/data/ffmpeg/open_videos.hpp"
#endif
