// What a run records about a data set of questions, to know it again.
#pragma once

#include <filesystem>

#include "lockstep/core/digest.hpp"
#include "lockstep/data/questions.hpp"
#include "lockstep/data/vocabulary.hpp"
#include "lockstep/run/sample_list.hpp"

namespace lockstep::detail {

/// Equal for the same words and answers about the same videos in the same order, wherever they are stored.
inline std::string fingerprint_of(const Questions& questions) {
  Digest lists, contents;
  for (const auto* set : {&questions.train, &questions.validation, &questions.test}) {
    lists.add(std::ssize(*set));
    for (const auto& [video, text, answer, type] : *set) {
      lists.add(std::filesystem::path(video->info().name).filename().string()).add(video->info().timeline.frames());
      for (const std::string& word : split_words(text)) lists.add(word);
      lists.add(comparable(answer));
      contents.add(video->info().digest);
    }
  }
  return fingerprint(lists, contents);
}

/// A sample is named for its video, and its label is the question's words and the answer.
inline SampleList samples_of(const Questions& questions) {
  SampleList result;
  for (const Subset subset : {Subset::train, Subset::validation, Subset::test}) {
    for (const Question& question : set_of(questions, subset)) {
      const VideoInfo& video = question.video->info();
      std::string label;
      for (const std::string& word : split_words(question.text)) label += word + ' ';
      label += "-> " + comparable(question.answer);
      result.readable.push_back(
          {subset, video.name, label, Digest().add(video.digest).add(video.timeline.frames()).hex()});
    }
  }
  for (const SkippedVideo& video : questions.skipped)
    result.skipped.push_back({{video.subset, video.name}, video.cause});
  return result;
}

}  // namespace lockstep::detail
