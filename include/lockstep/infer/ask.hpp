// Asks a trained network one question about one video.
#pragma once

#include "lockstep/infer/probabilities.hpp"
#include "lockstep/infer/question_settings.hpp"

namespace lockstep {

/// One of the answers that a run was trained on.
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
