// Checks the times of a live stream's frames, which come from the host and may be unset or in the wrong unit.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "lockstep/media/video_options.hpp"

namespace lockstep::detail {

class StreamClock {
 public:
  /// Sampling by stride ignores the times, so it has no gaps.
  explicit StreamClock(const VideoOptions& options)
      : by_time_(options.stride == 0), longest_period_(by_time_ ? std::max(2.0, 2 / options.fps) : INFINITY) {}

  /// Takes the next frame's time, and says whether a gap lies before it: a pause so long that the last frame must
  /// not stand in for it. After an error the stream can go on with better times.
  bool advance(double seconds) {
    if (!std::isfinite(seconds)) throw Error("a frame's time cannot be {}", seconds);
    if (frames_ > 0 && seconds < last_) throw Error("a frame at {} s cannot follow one at {} s", seconds, last_);
    const double period = frames_ > 0 ? seconds - last_ : 0;
    const bool is_gap = period > longest_period_;
    const bool is_odd = frames_ > 0 && by_time_ && (period == 0 || is_gap);
    odd_in_a_row_ = is_odd ? odd_in_a_row_ + 1 : 0;
    unreported_gap_ = unreported_gap_ || is_gap;
    if (frames_++ == 0) first_ = seconds;
    last_ = seconds;
    period_ = period;
    if (odd_in_a_row_ > most_odd_in_a_row) throw Error("{}", complaint(period));
    return std::exchange(unreported_gap_, false);
  }

  /// Why the frames so far have filled no window.
  std::string shortfall() const {
    if (odd_in_a_row_ > 0) return complaint(period_);
    return fmt::format("its {} frames span {:.3g} s", frames_, last_ - first_);
  }

 private:
  /// A camera may repeat a time or stall now and then. More such frames in a row mean that the clock is wrong.
  static constexpr int most_odd_in_a_row = 15;

  std::string complaint(double period) const {
    if (period == 0) return fmt::format("frame after frame has the time {}: set each CameraFrame's .seconds", last_);
    return fmt::format(
        "the frames are {:g} s apart, and a window cannot span a gap of over {:g} s: is .seconds in milliseconds?",
        period, longest_period_);
  }

  bool by_time_;
  double longest_period_;
  double first_ = 0, last_ = 0, period_ = 0;
  Index frames_ = 0;
  Index odd_in_a_row_ = 0;  // frames that repeated a time or followed a gap
  bool unreported_gap_ = false;
};

}  // namespace lockstep::detail
