// When each frame of a video is shown.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "lockstep/media/picture.hpp"

namespace lockstep {

/// Frames count from 0, and seconds from the start of frame 0.
class Timeline {
 public:
  /// Some containers round times to milliseconds. A frame that starts this much late is on time.
  static constexpr double tolerance = 1e-3;

  Timeline() = default;

  /// A constant rate.
  Timeline(Index frames, double fps) : frames_(frames), period_(1 / fps) {
    if (frames < 1 || frames > limits::frames) {
      throw Error("a video has 1 to {} frames, not {}", limits::frames, frames);
    }
    if (!(fps > 0) || std::isinf(fps)) throw Error("a video cannot have {} frames a second", fps);
  }

  /// The rising times at which two or more frames start. The last frame lasts `last_seconds`, or else as long as the
  /// one before it.
  explicit Timeline(std::vector<double> starts, std::optional<double> last_seconds = {})
      : Timeline(std::ssize(starts), mean_rate(starts)) {
    const double origin = starts.front();
    const double last = last_seconds.value_or(starts.back() - starts[starts.size() - 2]);
    if (!(last >= 0) || std::isinf(last)) throw Error("a frame cannot last {} seconds", last);
    bool steady = std::abs(last - period_) < 2 * tolerance;  // each of its two ends may have been rounded
    for (Index frame = 0; frame < frames_; ++frame) {
      double& time = starts[detail::to_size(frame)];
      time -= origin;
      steady = steady && std::abs(time - start(frame)) < tolerance;
    }
    if (steady) return;
    starts.push_back(starts.back() + last);
    starts_ = std::move(starts);
  }

  Index frames() const { return frames_; }
  double seconds() const { return start(frames_); }

  double start(Index frame) const {
    return starts_.empty() ? static_cast<double>(frame) * period_ : starts_[detail::to_size(frame)];
  }

  /// The frame on show at a time, which is the last frame once the video is over.
  Index frame_at(double seconds) const {
    const double time = std::clamp(seconds + std::min(tolerance, period_ / 4), 0.0, this->seconds());
    const Index frame = starts_.empty() ? static_cast<Index>(time / period_)
                                        : std::upper_bound(starts_.begin(), starts_.end(), time) - starts_.begin() - 1;
    return std::min(frame, frames_ - 1);
  }

 private:
  static double mean_rate(const std::vector<double>& starts) {
    if (starts.size() < 2 || !std::is_sorted(starts.begin(), starts.end())) {
      throw Error("a timeline needs two or more rising times");
    }
    return static_cast<double>(starts.size() - 1) / (starts.back() - starts.front());
  }

  Index frames_ = 0;
  double period_ = 0;
  std::vector<double> starts_;  // with the end of the last frame; empty at a constant rate
};

}  // namespace lockstep
