// Classifies a stream of frames or a video with a finished run, by the run's own sampling and preprocessing. Needs no
// FFmpeg.
#pragma once

#include <optional>

#include "lockstep/infer/clip_classifier.hpp"
#include "lockstep/infer/stream_clock.hpp"
#include "lockstep/media/video_source.hpp"

namespace lockstep {

/// `label` is the class's number among the network's outputs.
struct ClassProbability {
  int label = 0;
  std::string name;
  double probability = 0;
};

/// Of one window, or of a whole stream.
struct Prediction {
  double start = 0, end = 0;              ///< the times of the first and last frame that it looked at
  std::vector<ClassProbability> classes;  ///< all of them, the most probable first
};

struct PredictorOptions {
  Index hop = 0;  ///< sampled frames from one window to the next; with 0, half a clip
};

/// Serves one stream at a time, in memory that does not grow with it.
class Predictor {
 public:
  /// Takes the first of `Nets` that has the run's layers and options. Its output is a score for each class, for the
  /// clip or for each frame.
  template <class... Nets, class Device = CpuDevice>
  static Predictor open(const std::filesystem::path& folder, const PredictorOptions& options = {},
                        const Device& device = {}) {
    return {detail::ClipClassifier::open<Nets...>(folder, device), options};
  }

  /// The same, but after `Nets` it also tries `others`, which cost much less to compile.
  template <class... Nets, class Device = CpuDevice>
  static Predictor open_among(const std::filesystem::path& folder, std::span<const NetworkType> others,
                              const PredictorOptions& options = {}, const Device& device = {}) {
    return {detail::ClipClassifier::open<Nets...>(folder, device, others), options};
  }

  /// The run's class names and preprocessing.
  const ClipSettings& clip() const { return classifier_.clip(); }

  /// Copies what it needs of the frame. Once a window is due, it runs the network and gives that window's prediction.
  /// After a gap in time, the window fills anew. The stream goes on after a frame that is refused.
  std::optional<Prediction> push(const CameraFrame& frame) {
    Picture picture = stream_.window.resized(frame);
    if (stream_.clock.advance(frame.seconds)) {
      stream_.window = new_window();
      stream_.unseen = 0;
    }
    return add(stream_, frame.seconds, std::move(picture));
  }

  /// Gives the mean over all the stream's windows, the last of which ends with it, and starts a new stream.
  /// A stream that filled no window has no answer, and this throws.
  Prediction finish() {
    Stream ended = std::exchange(stream_, new_stream());
    if (ended.window.end() + ended.unseen > 0 && ended.window.is_full()) classify_window(ended);
    if (ended.windows > 0) return mean_of(ended);
    const VideoOptions& options = clip().options;
    const std::string rate =
        options.stride > 0 ? fmt::format("a stride of {}", options.stride) : fmt::format("{} a second", options.fps);
    throw Error("the stream filled no window of {} frames at {}: {}", clip().frames, rate, ended.clock.shortfall());
  }

  /// Drops the stream so far.
  void reset() { stream_ = new_stream(); }

  /// The mean over the windows of a whole video, such as `open_video` gives. A video that is shorter than a clip
  /// repeats its last frame, as in training. The stream is left as it is.
  Prediction classify(const VideoSource& video) {
    const Timeline& timeline = video.info().timeline;
    Stream whole = new_stream();
    video.read(every_frame(timeline), resized_size(video.info().size, clip().size, clip().options),
               [&](Index frame, PictureView view) {
                 Picture picture{view.size};
                 view.copy_to(picture.row(0));
                 add(whole, timeline.start(frame), std::move(picture));
               });
    if (whole.window.end() + whole.unseen > 0) classify_window(whole);
    return mean_of(whole);
  }

 private:
  struct Stream {
    detail::ClipWindow window;
    detail::StreamClock clock;
    std::vector<double> sums;  // of the windows' probabilities
    Index unseen = 0;          // samples since the last window
    double windows = 0, start = 0, end = 0;
  };

  Predictor(detail::ClipClassifier classifier, const PredictorOptions& options)
      : classifier_(std::move(classifier)), hop_(options.hop > 0 ? options.hop : ceil_div(clip().frames, 2)) {
    if (options.hop < 0) throw Error("a window cannot move by {} frames", options.hop);
  }

  detail::ClipWindow new_window() const { return {clip().options, clip().frames, clip().size}; }
  Stream new_stream() const {
    return {new_window(), detail::StreamClock(clip().options), std::vector<double>(clip().class_names.size())};
  }

  std::optional<Prediction> add(Stream& stream, double seconds, Picture picture) {
    const bool was_full = stream.window.is_full();
    stream.unseen += stream.window.push(seconds, std::move(picture));
    if (!stream.window.is_full() || (was_full && stream.unseen < hop_)) return {};
    return classify_window(stream);
  }

  Prediction classify_window(Stream& stream) {
    const std::vector<double> own = classifier_.classify(stream.window);
    for (std::size_t k = 0; k < own.size(); ++k) stream.sums[k] += own[k];
    const double start = stream.window.samples().front().seconds;
    if (stream.windows++ == 0) stream.start = start;
    stream.end = stream.window.samples().back().seconds;
    stream.unseen = 0;
    return ranked(own, start, stream.end);
  }

  Prediction mean_of(Stream& stream) const {
    for (double& sum : stream.sums) sum /= stream.windows;
    return ranked(stream.sums, stream.start, stream.end);
  }

  Prediction ranked(const std::vector<double>& shares, double start, double end) const {
    Prediction result{start, end, {}};
    for (std::size_t k = 0; k < shares.size(); ++k) {
      result.classes.push_back({static_cast<int>(k), clip().class_names[k], shares[k]});
    }
    std::ranges::sort(result.classes, {},
                      [](const ClassProbability& each) { return std::pair(-each.probability, each.label); });
    return result;
  }

  detail::ClipClassifier classifier_;
  Index hop_;
  Stream stream_ = new_stream();
};

}  // namespace lockstep
