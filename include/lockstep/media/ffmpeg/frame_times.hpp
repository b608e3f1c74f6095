// When each frame of a file is shown, from time stamps that may jump, repeat or be missing.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "lockstep/media/ffmpeg/frame_order.hpp"
#include "lockstep/media/timeline.hpp"

namespace lockstep::detail::ffmpeg {

/// What a container says about a stream's time stamps.
struct StreamClock {
  double tick;    // seconds in one unit of a time stamp
  double fps;     // for frames that have no time stamps
  bool may_jump;  // as in MPEG streams, where a leap forward is a change of clock and not a pause
};

/// Works out how long each frame lasts, in ticks. Where the time stamps do not say, as before a jump of the clock, a
/// frame lasts the typical time: the median of the others.
class FrameTimes {
 public:
  static Timeline timeline(const std::vector<ScannedPacket>& packets, const FrameOrder& order, StreamClock clock) {
    return FrameTimes(packets, order, clock).timeline();
  }

 private:
  static constexpr double unknown = 0;

  FrameTimes(const std::vector<ScannedPacket>& packets, const FrameOrder& order, StreamClock clock)
      : packets_(packets), order_(order), clock_(clock) {
    const std::vector<int> recording = number_recordings();
    for (auto first = order.begin(); first != order.end();) {
      const auto end =
          std::find_if(first, order.end(), [&](std::size_t i) { return recording[i] != recording[*first]; });
      add_recording({first, end});
      first = end;
    }
    drop_forward_jumps();
    spread_shared_times();
  }

  /// Numbers, for each packet, the recording that it belongs to. A new one begins where the decoding time runs back by
  /// more than a frame, since a smaller step is only jitter.
  std::vector<int> number_recordings() const {
    std::vector<double> steps(packets_.size());
    for (std::size_t i = 0, before = 0; i < packets_.size(); ++i) {
      if (packets_[i].dts == no_time) continue;
      if (packets_[before].dts != no_time) steps[i] = real(packets_[i].dts) - real(packets_[before].dts);
      before = i;
    }
    const double frame = typical(steps);
    std::vector<int> numbers(steps.size());
    for (std::size_t i = 1; i < steps.size(); ++i) numbers[i] = numbers[i - 1] + (steps[i] < -frame ? 1 : 0);
    return numbers;
  }

  /// Goes by display times, or else by decoding times. Both are sorted, as some files give them in stored order.
  void add_recording(std::span<const std::size_t> frames) {
    for (const auto stamp : {&ScannedPacket::pts, &ScannedPacket::dts}) {
      std::vector<Index> times;
      for (const std::size_t i : frames) times.push_back(packets_[i].*stamp);
      if (std::ranges::count(times, no_time) > 0) continue;
      std::ranges::sort(times);
      for (std::size_t i = 1; i < times.size(); ++i) {
        if (times[i] == times[i - 1]) shares_next_time_.push_back(lengths_.size());
        lengths_.push_back(real(times[i]) - real(times[i - 1]));
      }
      lengths_.push_back(unknown);
      return;
    }
    lengths_.resize(lengths_.size() + frames.size(), unknown);
  }

  /// The ffmpeg program has the same limit of 10 s. The second condition keeps the pace of a time-lapse recording.
  void drop_forward_jumps() {
    if (!clock_.may_jump) return;
    const double longest = std::max(10 / clock_.tick, 10 * typical(lengths_));
    std::ranges::replace_if(
        lengths_, [&](double length) { return length > longest; }, unknown);
  }

  /// Frames with one time stamp divide the time until the next among them. If that is long, the last of them is held.
  void spread_shared_times() {
    const double frame = typical(lengths_);
    for (auto at = shares_next_time_.begin(); at != shares_next_time_.end();) {
      const std::size_t first = *at;
      std::size_t last = first;
      for (; at != shares_next_time_.end() && *at == last; ++at) ++last;
      const auto others = static_cast<double>(last - first);
      const double share = std::min(frame, lengths_[last] / (others + 1));
      for (std::size_t i = first; i < last; ++i) lengths_[i] = share;
      lengths_[last] -= others * share;
    }
  }

  /// Containers that state no durations have them guessed by FFmpeg, so only a clearly unusual one is believed.
  double last_length(double frame) const {
    const std::size_t last = order_.back();
    // MP4 gives the time until the next packet is decoded, which says nothing of a frame that was reordered.
    const bool is_decoding_step =
        last + 1 < packets_.size() && packets_[last].dts != no_time &&
        real(packets_[last + 1].dts) - real(packets_[last].dts) == real(packets_[last].duration);
    const double stated = real(packets_[is_decoding_step ? packets_.size() - 1 : last].duration);
    const bool is_unusual = stated > 1.5 * frame || stated < frame / 2.5;
    return is_unusual && stated * clock_.tick > 2 * Timeline::tolerance ? stated : frame;
  }

  Timeline timeline() {
    const double frame = typical(lengths_), last = last_length(frame) * clock_.tick;
    if (lengths_.size() == 1) return {1, 1 / last};
    if (std::ranges::max(lengths_) == unknown) return {std::ssize(lengths_), clock_.fps};
    std::ranges::replace(lengths_, unknown, frame);
    std::vector<double> starts(lengths_.size());
    std::exclusive_scan(lengths_.begin(), lengths_.end(), starts.begin(), 0.0);
    for (double& start : starts) start *= clock_.tick;
    return Timeline(std::move(starts), last);
  }

  /// The median of the lengths above 0, or else a frame at the stream's rate.
  double typical(std::vector<double> lengths) const {
    std::erase_if(lengths, [](double length) { return length <= 0; });
    if (lengths.empty()) return 1 / (clock_.fps * clock_.tick);
    const auto middle = lengths.begin() + (std::ssize(lengths) - 1) / 2;
    std::ranges::nth_element(lengths, middle);
    return *middle;
  }

  static double real(Index ticks) { return static_cast<double>(ticks); }

  const std::vector<ScannedPacket>& packets_;
  const FrameOrder& order_;
  StreamClock clock_;
  std::vector<double> lengths_;                // of each frame
  std::vector<std::size_t> shares_next_time_;  // the frames whose time stamp the next frame repeats
};

}  // namespace lockstep::detail::ffmpeg
