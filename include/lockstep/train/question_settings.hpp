// What a run on questions records, and how a finished one is asked.
#pragma once

#include "lockstep/data/feature_cache.hpp"
#include "lockstep/data/vocabulary.hpp"
#include "lockstep/runtime/network.hpp"
#include "lockstep/train/clip_settings.hpp"
#include "lockstep/train/probabilities.hpp"

namespace lockstep {

struct QuestionSettings {
  WholeVideo sampling;
  std::vector<std::string> answers;
  Vocabulary vocabulary;
  std::string encoder{};  ///< the `FrameEncoder`'s identity; empty if the network is given pixels

  NetworkOptions network(std::uint64_t seed = 0) const {
    return {.classes = std::ssize(answers), .vocabulary = vocabulary.size(), .seed = seed};
  }

  Settings stored() const {
    const VideoOptions options{.fps = sampling.fps,
                               .crop = Crop::centre,
                               .flip = false,
                               .normalisation = sampling.normalisation,
                               .stretch_to = sampling.size};
    Settings settings = ClipSettings{answers, options, sampling.most_frames, sampling.size}.stored();
    settings["vocabulary"] = vocabulary.words();
    settings["encoder"] = encoder;
    return settings;
  }

  static QuestionSettings read(const Settings& from) {
    if (!from.contains("vocabulary")) throw Error("this run was not trained on questions");
    const ClipSettings clip = ClipSettings::read(from);
    QuestionSettings settings{{clip.size, clip.options.fps, clip.frames, clip.options.normalisation},
                              clip.class_names,
                              Vocabulary(from.texts("vocabulary")),
                              from.text("encoder")};
    settings.sampling.check();
    return settings;
  }
};

/// Differs whenever the values of a network's variables do.
inline std::string weights_digest(const Model& model) {
  detail::Digest digest;
  const float* values = model.weights->read();
  for (const graph::Variable& variable : model.weights->variables()) {
    for (const float value : std::span(values + variable.offset, detail::to_size(variable.size()))) {
      digest.add(Index{std::bit_cast<std::int32_t>(value)});
    }
  }
  return digest.hex();
}

/// `net` turns one frame into a vector, and `predict(batch)` runs it: it is `net` itself, or a trainer's `predict`.
template <class Net>
FrameEncoder frame_encoder(const Net& net, auto predict) {
  constexpr Dims frame = graph::census_of<typename Net::Root>.inputs[0];
  static_assert(frame.rank() == 3 && frame.size() != Dynamic && Net::Output::dims.rank() == 1,
                "lockstep: a frame encoder needs Input<height, width, 3> and an output of one axis");
  using Frames = TensorView<const float, Dynamic, static_cast<int>(frame[0]), static_cast<int>(frame[1]), 3>;
  return {PictureSize::checked(frame[1], frame[0]), Net::Output::dims[0], weights_digest(net.model()),
          [predict](const float* pixels, Index frames, float* features) {
            std::ranges::copy(predict(Frames(pixels, frames)), features);
          }};
}

struct RankedAnswer {
  std::string text;
  double probability = 0;
};

/// All the answers, the likeliest first. `net` takes a video's pixels, then the words.
std::vector<RankedAnswer> ask(const auto& net, const QuestionSettings& settings,
                              const std::shared_ptr<const VideoSource>& video, std::string_view question) {
  const std::vector<int> words = settings.vocabulary.encode(question);
  if (std::ranges::count(words, Vocabulary::unknown) == std::ssize(words)) {
    throw Error("the question has no word that the model was trained on");
  }
  const WholeVideo& sampling = settings.sampling;
  const std::vector<float> pixels = sampling.read(video);
  using Frames = TensorView<const float, 1, Dynamic, Dynamic, Dynamic, 3>;
  const auto logits = net(Frames(pixels.data(), sampling.length(*video), sampling.size.height, sampling.size.width),
                          TensorView<const int, 1, Dynamic>(words.data(), words.size()));
  std::vector<RankedAnswer> answers;
  for (const double probability : probabilities({logits.begin(), logits.end()}, video->info().name)) {
    answers.push_back({settings.answers.at(answers.size()), probability});
  }
  std::ranges::stable_sort(answers, std::greater{}, &RankedAnswer::probability);
  return answers;
}

}  // namespace lockstep
