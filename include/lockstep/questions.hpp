// Questions about videos: their data sets, training on them, and asking a finished run. It needs `lockstep::video`.
#pragma once

#include "lockstep/data/layouts/question_lists.hpp"
#include "lockstep/infer/ask.hpp"
#include "lockstep/infer/frame_encoder.hpp"
#include "lockstep/models/video_qa.hpp"
#include "lockstep/train/question_task.hpp"
#include "lockstep/video.hpp"

namespace lockstep {

/// `path` is a CSV file of `video,question,answer`, or its folder. docs/video-qa.md gives the format.
/// Of `options`, it takes what chooses and opens videos; `limit` counts videos.
inline Questions open_questions(const std::filesystem::path& path, const VideoOptions& options = {}) {
  return detail::open_question_set(path, options, open_video);
}

}  // namespace lockstep
