// What a run on questions records, which is all that `ask` needs to repeat it.
#pragma once

#include "lockstep/data/vocabulary.hpp"
#include "lockstep/data/whole_video.hpp"
#include "lockstep/infer/clip_settings.hpp"
#include "lockstep/runtime/network.hpp"

namespace lockstep {

/// `read(read_run(folder).settings)` gives back what `stored` gave the run.
struct QuestionSettings {
  WholeVideo sampling;
  std::vector<std::string> answers;
  Vocabulary vocabulary;
  std::string encoder{};  ///< the `FrameEncoder`'s identity; empty if the network is given pixels

  /// For a network with these numbers of words and answers.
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

}  // namespace lockstep
