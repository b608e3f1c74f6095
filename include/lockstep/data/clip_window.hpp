// The latest clip of a stream of frames, sampled and cropped as the loader does for evaluation.
#pragma once

#include <deque>

#include "lockstep/data/camera_frame.hpp"
#include "lockstep/data/framing.hpp"
#include "lockstep/data/timeline.hpp"

namespace lockstep::detail {

class ClipWindow {
 public:
  struct Sample {
    double seconds = 0;  ///< its frame's
    Picture picture;
  };

  ClipWindow(VideoOptions options, Index frames, PictureSize size)
      : options_(std::move(options)), frames_(frames), size_(size) {}

  /// At most a clip's worth, the oldest first.
  const std::deque<Sample>& samples() const { return samples_; }

  /// Returns how many samples it adds. By time, a frame is sampled once the next shows how long it lasted.
  /// A frame that is refused changes nothing.
  Index push(const CameraFrame& frame) {
    if (!std::isfinite(frame.seconds)) throw Error("a frame's time cannot be {}", frame.seconds);
    if (pushed_ > 0 && frame.seconds < last_.seconds) {
      throw Error("a frame at {} s cannot follow one at {} s", frame.seconds, last_.seconds);
    }
    const PictureSize whole = PictureSize::checked(frame.size.width, frame.size.height);
    Sample next{frame.seconds, {size_}};
    crop_frame(resize(frame, resized_size(whole, size_, options_)).view(), size_, {}, next.picture.row(0));

    if (pushed_ == 0) origin_ = last_.seconds = frame.seconds;
    period_ = frame.seconds - last_.seconds;
    const Index added = options_.stride > 0 ? 0 : sample_until(frame.seconds);
    last_ = std::move(next);
    const Index number = pushed_++;
    return options_.stride > 0 && number % options_.stride == 0 ? repeat_last(1) : added;
  }

  /// Samples the last frame, which lasts as long as the one before it.
  Index end() {
    if (pushed_ == 0) throw Error("there are no frames to classify");
    const Index added = options_.stride > 0 ? 0 : sample_until(last_.seconds + period_);
    return samples_.empty() ? repeat_last(1) : added;
  }

 private:
  Index sample_until(double seconds) {
    const double due = std::ceil((seconds - origin_ - std::min(Timeline::tolerance, period_ / 4)) * options_.fps);
    if (!(due > taken_)) return 0;
    const double count = due - std::exchange(taken_, due);
    return repeat_last(static_cast<Index>(std::min(count, static_cast<double>(frames_))));
  }

  Index repeat_last(Index count) {
    samples_.insert(samples_.end(), to_size(count), last_);
    while (std::ssize(samples_) > frames_) samples_.pop_front();
    return count;
  }

  VideoOptions options_;
  Index frames_;
  PictureSize size_;
  std::deque<Sample> samples_;
  Sample last_;
  Index pushed_ = 0;
  double origin_ = 0, period_ = 0, taken_ = 0;
};

}  // namespace lockstep::detail
