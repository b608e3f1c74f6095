// A data set of questions about videos.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lockstep/data/subset.hpp"
#include "lockstep/media/video_source.hpp"

namespace lockstep {

/// One sample. Many may share a video.
struct Question {
  std::shared_ptr<const VideoSource> video;
  std::string text;
  std::string answer;  ///< a class, whatever its Unicode form and the case of its ASCII letters
  std::string type{};  ///< if there is one, its questions are also scored apart
};

/// What `open_questions` gives.
struct Questions {
  std::vector<Question> train{}, validation{}, test{};
  std::vector<SkippedVideo> skipped{};

  std::string summary() const {
    return fmt::format("{} training, {} validation and {} test questions{}", train.size(), validation.size(),
                       test.size(), skipped.empty() ? "" : fmt::format("; {} videos are unreadable", skipped.size()));
  }
};

}  // namespace lockstep
