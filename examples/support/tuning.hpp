// The flags of finetune, and the backbone and preprocessing that follow from them.
#pragma once

#include "backbones.hpp"
#include "flags.hpp"
#include "lockstep/run/run_description.hpp"

namespace example {

struct Tuning {
  std::filesystem::path weights;
  std::string model;
  std::optional<Index> frames;
  Index windows = 2, unfrozen_epochs = 0;
  std::optional<double> unfrozen_rate;
  double layer_decay = 0.75;
  bool temporal = false, random_crops = false;

  explicit Tuning(CLI::App& app) {
    std::vector<std::string> names;
    for (const Backbone& backbone : backbones()) names.push_back(backbone.name);
    app.add_option("--weights", weights, "A published model, as safetensors")->required();
    app.add_option("--model", model, "Needed only for X3D XS and M, whose files look like those of X3D S")
        ->check(CLI::IsMember(names));
    app.add_flag("--temporal", temporal,
                 "Put a small transformer over an image backbone, so that the frames' order counts");
    app.add_option("--frames", frames, "In a clip")->check(CLI::Range(1, 10'000));
    app.add_option("--windows", windows, "Clips of each training video, whose features are computed once")
        ->check(CLI::Range(1, 10'000));
    app.add_flag("--random-crops", random_crops,
                 "Train the head on new clips and crops in every epoch, as --flip does");
    app.add_option("--unfreeze", unfrozen_epochs, "Then train all but the batch norms for so many epochs")
        ->check(CLI::Range(0, 1'000'000));
    app.add_option("--unfrozen-rate", unfrozen_rate, "The head's learning rate in those epochs")
        ->check(CLI::PositiveNumber);
    app.add_option("--layer-decay", layer_decay,
                   "Each earlier twelfth of the backbone learns at this share of the next one's rate")
        ->check(CLI::Range(0.01, 1.0));
  }

  /// That of the file, with the frames and the normalisation to use. It prints what it has chosen.
  Backbone backbone() const {
    const std::vector<const Backbone*> fitting = backbones_of(weights, model);
    Backbone chosen = *fitting[0];
    if (temporal && !chosen.is_for_images())
      throw Error("--temporal is for backbones that take images, and {} takes clips", chosen.name);
    chosen.clip[0] = frames.value_or(chosen.clip[0]);
    const std::optional<PublishedNormalisation> published = published_normalisation(weights);
    if (published) chosen.normalisation = published->normalisation;
    say(fmt::format("{}: clips of {} at {} frames a second, with mean {} and deviation {} ({})", chosen.name,
                    to_string(chosen.clip.without_back()), chosen.fps, fmt::join(chosen.normalisation.mean, " "),
                    fmt::join(chosen.normalisation.deviation, " "),
                    published ? "from " + printable(published->source.string()) : "the model's usual ones"));
    for (const Backbone* other : std::span(fitting).subspan(1))
      say(fmt::format("if the file is one of {0}, which has the same keys, give --model {0}", other->name));
    return chosen;
  }
};

/// All runs of format 1 followed the original recipe. This tells how to resume one, where `fit` could name only the
/// first setting that differs.
inline void check_recipe(const std::filesystem::path& folder, const Flags& flags) {
  if (Launcher{}.rank > 0 || !exists(folder / "run.json")) return;
  const RunDescription run = read_run(folder);
  if (run.format > 1 || !run.settings.contains("flip")) return;
  const bool flipped = run.settings.integer("flip") != 0;
  if (flags.original() && flags.flip == flipped) return;
  throw Error("{} holds a run of format 1: to resume it, give its first command with --recipe original and {} --flip",
              folder.string(), flipped ? "with" : "without");
}

}  // namespace example
