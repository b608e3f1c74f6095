// Opens the videos that the flags name. Built without FFmpeg, it takes folders of frames only.
#pragma once

#include "flags.hpp"
#include "lockstep/image.hpp"
#ifdef LOCKSTEP_WITH_FFMPEG
#include "lockstep/video.hpp"
#include "motion_videos.hpp"
#include "temporary_folder.hpp"
#endif

namespace example {

inline Videos open_data(const Flags& flags, VideoOptions options) {
  options = flags.applied_to(options);
#ifdef LOCKSTEP_WITH_FFMPEG
  av_log_set_level(AV_LOG_QUIET);  // lockstep's errors name the cause
  if (!flags.data.empty()) return open_videos(flags.data, options);
  write_motion_videos(temporary_folder());
  return open_videos(temporary_folder(), options);
#else
  if (flags.data.empty()) throw Error("this program was built without FFmpeg: give it folders of frames as DATA");
  return open_frame_folders(flags.data, options);
#endif
}

}  // namespace example
