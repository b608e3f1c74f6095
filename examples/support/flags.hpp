// The flags that every example trainer takes, and what follows from them.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>

#include "gpu_trainer.hpp"
#include "lockstep/lockstep.hpp"

namespace example {
using namespace lockstep;

struct Flags {
  std::filesystem::path data, out;
  std::optional<Index> epochs, batch;
  std::optional<double> learning_rate;
  Index max_steps = 0, limit = 0;
  std::uint64_t seed = 0;
  int split = 1;
  std::string device = "cpu", recipe = "default";

  explicit Flags(CLI::App& app) {
    const CLI::Range count(Index{1}, Index{1'000'000'000});
    app.add_option("DATA", data, "The data set; without it a small one is generated");
    app.add_option("--out", out, "A folder for model.safetensors and metrics.json; by default a new one in runs/");
    app.add_option("--epochs", epochs)->check(count);
    app.add_option("--max-steps", max_steps, "Stop after so many steps")->check(count);
    app.add_option("--batch", batch)->check(count);
    app.add_option("--learning-rate", learning_rate);
    app.add_option("--seed", seed);
    app.add_option("--device", device)->check(CLI::IsMember({"cpu", "cuda"}));
    app.add_option("--split", split, "Which of the data set's official splits");
    app.add_option("--limit", limit, "Use at most so many samples of each set")->check(count);
    app.add_option("--recipe", recipe, "'original' is the classic set-up")
        ->check(CLI::IsMember({"default", "original"}));
  }

  bool original() const { return recipe == "original"; }

  std::filesystem::path out_folder(std::string_view name) const {
    std::filesystem::path folder = out;
    for (int n = 1; out.empty() && (folder.empty() || exists(folder)); ++n) folder = fmt::format("runs/{}-{}", name, n);
    return folder;
  }

  template <class Net>
  Trainer<Net> trainer(Net& net, const Adam& optimizer) const {
    if (device == "cpu") return {net, SoftmaxCrossEntropy{}, optimizer};
#ifdef LOCKSTEP_WITH_CUDA
    return gpu_trainer(net, optimizer);
#else
    throw Error("this program was built without CUDA");
#endif
  }
};

}  // namespace example
