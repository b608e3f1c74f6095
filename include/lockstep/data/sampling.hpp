// Which frames of a video make a clip.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "lockstep/media/timeline.hpp"
#include "lockstep/media/video_options.hpp"

namespace lockstep {

/// The frames of a window, by time or by stride. `position` runs from 0, the earliest window, to 1, the latest.
/// A frame that lasts long is taken several times. There are fewer than `count` if the video ends first.
inline std::vector<Index> window_frames(const Timeline& timeline, const VideoOptions& options, Index count,
                                        double position) {
  std::vector<Index> frames;
  if (options.stride > 0) {
    const Index starts = std::max<Index>(1, timeline.frames() - (count - 1) * options.stride);
    Index frame = std::min(static_cast<Index>(position * static_cast<double>(starts)), starts - 1);
    for (; frame < timeline.frames() && std::ssize(frames) < count; frame += options.stride) frames.push_back(frame);
    return frames;
  }
  const double end = timeline.seconds() - Timeline::tolerance;
  const double room = end - Timeline::tolerance - static_cast<double>(count - 1) / options.fps;
  const double start = position * std::max(room, 0.0);
  for (Index i = 0; i < count; ++i) {
    const double time = start + static_cast<double>(i) / options.fps;
    if (i > 0 && time >= end) break;
    frames.push_back(timeline.frame_at(time));
  }
  return frames;
}

/// The numbers of all the frames, in order.
inline std::vector<Index> every_frame(const Timeline& timeline) {
  std::vector<Index> frames(detail::to_size(timeline.frames()));
  std::iota(frames.begin(), frames.end(), Index{0});
  return frames;
}

/// Each frame once, in rising order, as `VideoSource::read` takes them.
inline std::vector<Index> distinct_frames(std::vector<Index> frames) {
  std::sort(frames.begin(), frames.end());
  frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
  return frames;
}

/// The position of one of `count` evenly spaced windows. A single window is in the middle.
inline double even_position(Index window, Index count) {
  return count == 1 ? 0.5 : static_cast<double>(window) / static_cast<double>(count - 1);
}

}  // namespace lockstep
