// What reads video files, and the data sets that are made of them.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "lockstep/data/image_readers.hpp"

namespace lockstep {

/// Opens one video: a local file, or a folder of numbered frames.
LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_video(const std::filesystem::path& path,
                                                                const VideoOptions& options = {});

/// As `read_image`, and also BMP, WebP, TIFF and the other formats that FFmpeg decodes. Gives nothing for a video or a
/// folder, so that a program which takes either can go on to `open_video`.
LOCKSTEP_COMPILED std::optional<Picture> read_still_image(const std::filesystem::path& path);

/// Opens a data set in any of the layouts of docs/data.md. `path` is its folder, or its CSV manifest.
LOCKSTEP_COMPILED Videos open_videos(const std::filesystem::path& path, const VideoOptions& options = {});

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/data/video_readers-inl.hpp"
#endif
