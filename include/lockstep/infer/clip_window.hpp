// The latest clip of a stream of frames, sampled and resized as the loader does it.
#pragma once

#include <deque>
#include <memory>

#include "lockstep/data/framing.hpp"
#include "lockstep/data/sampling.hpp"
#include "lockstep/media/camera_frame.hpp"

namespace lockstep::detail {

class ClipWindow {
 public:
  struct Sample {
    double seconds = 0;  ///< its frame's
    std::shared_ptr<const Picture>
        picture;  ///< the whole frame, resized; a frame that lasts long is in several samples
  };

  ClipWindow(VideoOptions options, Index frames, PictureSize size)
      : options_(std::move(options)), frames_(frames), size_(size) {}

  /// At most a clip's worth, the oldest first.
  const std::deque<Sample>& samples() const { return samples_; }
  bool is_full() const { return std::ssize(samples_) == frames_; }

  /// The frame at the size from which the run cut its clips.
  Picture resized(const CameraFrame& frame) const {
    return resize(frame, resized_size(PictureSize::checked(frame.size.width, frame.size.height), size_, options_));
  }

  /// Returns how many samples it adds. By time, a frame is sampled once the next shows how long it lasted.
  Index push(double seconds, Picture picture) {
    if (pushed_ == 0) origin_ = last_.seconds = seconds;
    period_ = seconds - last_.seconds;
    const Index added = options_.stride > 0 ? 0 : sample_until(seconds);
    last_ = {seconds, std::make_shared<const Picture>(std::move(picture))};
    const Index number = pushed_++;
    return options_.stride > 0 && number % options_.stride == 0 ? repeat_last(1) : added;
  }

  /// Samples the last frame, which lasts as long as the one before it. Returns how many samples that adds.
  Index end() {
    if (pushed_ == 0) throw Error("there are no frames to classify");
    const Index added = options_.stride > 0 ? 0 : sample_until(last_.seconds + period_);
    return samples_.empty() ? repeat_last(1) : added;
  }

  /// The fewest evenly spaced crops that cover every frame of the clip.
  std::vector<Framing> covering_crops() const {
    Index across = 1, down = 1;
    for (const Sample& sample : samples_) {
      across = std::max(across, ceil_div(sample.picture->size.width, size_.width));
      down = std::max(down, ceil_div(sample.picture->size.height, size_.height));
    }
    std::vector<Framing> crops(to_size(across * down));
    for (Index k = 0; k < across * down; ++k)
      crops[to_size(k)] = {even_position(k % across, across), even_position(k / across, down)};
    return crops;
  }

  /// [frames][height][width][3]. A clip that is not full repeats its last frame, as in training.
  std::vector<std::uint8_t> crop(const Framing& framing) const {
    std::vector<std::uint8_t> pixels(to_size(frames_ * size_.bytes()));
    for (Index frame = 0; frame < frames_; ++frame) {
      const Sample& sample = samples_[std::min(to_size(frame), samples_.size() - 1)];
      crop_frame(sample.picture->view(), size_, framing, pixels.data() + frame * size_.bytes());
    }
    return pixels;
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
