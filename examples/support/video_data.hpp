// Opens the videos that the flags name. Built without FFmpeg, it takes folders of frames only.
#pragma once

#include "flags.hpp"
#include "lockstep/image.hpp"
#ifdef LOCKSTEP_WITH_FFMPEG
#include "lockstep/video.hpp"
#include "motion_videos.hpp"
#endif

namespace example {

/// Without DATA, videos are generated inside the run's folder.
inline Videos open_data(const Flags& flags, VideoOptions options, [[maybe_unused]] const std::filesystem::path& out) {
  options.split = flags.split;
  options.limit = flags.limit;
#ifdef LOCKSTEP_WITH_FFMPEG
  av_log_set_level(AV_LOG_QUIET);  // lockstep's errors name the cause
  if (!flags.data.empty()) return open_videos(flags.data, options);
  if (!exists(out / "videos")) write_motion_videos(out / "videos");
  return open_videos(out / "videos", options);
#else
  if (flags.data.empty()) throw Error("this program was built without FFmpeg: give it folders of frames as DATA");
  return open_frame_folders(flags.data, options);
#endif
}

}  // namespace example
