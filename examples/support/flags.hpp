// The flags that every example trainer takes, and what follows from them.
#pragma once

#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>

#include "learner.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/media/video_options.hpp"

namespace example {
using namespace lockstep;

/// Prints a line, in the first process only.
inline void say(const std::string& line) {
  if (Launcher{}.rank == 0) std::cout << line << '\n' << std::flush;
}

struct Flags {
  std::filesystem::path data, out;
  std::optional<Index> epochs, batch;
  std::optional<double> learning_rate;
  Index max_steps = 0, limit = 0;
  std::uint64_t seed = 0;
  int split = 1, replicas = 1;
  std::string device = "cpu", recipe = "default";
  bool flip = false, skip_unreadable = false;

  explicit Flags(CLI::App& app) {
    const CLI::Range count(Index{1}, Index{1'000'000'000});
    app.add_option("DATA", data, "The data set; without it a small one is generated");
    app.add_option("--out", out, "A folder for model.safetensors and metrics.json; by default a new one in runs/");
    app.add_option("--epochs", epochs)->check(count);
    app.add_option("--max-steps", max_steps, "Stop after so many steps")->check(count);
    app.add_option("--batch", batch, "Over all replicas and processes")->check(count);
    app.add_option("--learning-rate", learning_rate);
    app.add_option("--seed", seed);
    app.add_option("--replicas", replicas, "In each process")->check(CLI::Range(1, 1024));
    app.add_option("--device", device)->check(CLI::IsMember({"cpu", "cuda"}));
    app.add_option("--split", split, "Which of the data set's official splits");
    app.add_option("--limit", limit, "Use at most so many samples of each set")->check(count);
    app.add_flag("--flip", flip, "Mirror half of the training samples; only if left and right mean the same");
    app.add_flag("--skip-unreadable", skip_unreadable, "Decode all the data first, and leave out what cannot be read");
    app.add_option("--recipe", recipe, "'original' is the classic set-up")
        ->check(CLI::IsMember({"default", "original"}));
  }

  Index all_replicas() const { return Index{replicas} * Launcher{}.ranks; }
  bool original() const { return recipe == "original"; }

  /// `options` with what the flags say about videos. Damage inside a file shows only when it is decoded, so skipping
  /// needs `verify`.
  VideoOptions applied_to(VideoOptions options) const {
    options.split = split;
    options.limit = limit;
    options.flip = flip;
    options.skip_unreadable = options.verify = skip_unreadable;
    return options;
  }

  /// Only the first process writes, so only it needs a new folder.
  std::filesystem::path out_folder(std::string_view name) const {
    if (!out.empty() || Launcher{}.rank > 0) return out;
    for (int n = 1;; ++n) {
      std::filesystem::path folder = fmt::format("runs/{}-{}", name, n);
      if (create_directories(folder)) return folder;
    }
  }

  std::unique_ptr<Learner> learner(const Model& model, const auto& loss, const auto& optimizer) const {
    return (device == "cpu" ? cpu_learner : gpu_learner)(model, Recipe::of(loss, optimizer), replicas);
  }

  /// A program of your own would say `Trainer{net, loss, optimizer}` or `Parallel<Policy, N>::wrap(net, loss,
  /// optimizer)`.
  template <class Net, class Loss>
  Trainer<Net, Loss> trainer(Net& net, const Loss& loss, const auto& optimizer) const {
    return {net, learner(net.model(), loss, optimizer)};
  }
};

}  // namespace example
