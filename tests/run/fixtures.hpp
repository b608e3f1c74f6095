// A tiny classifier and data set, and ways to run and watch them.
#pragma once

#include <doctest/doctest.h>

#include <list>
#include <nlohmann/json.hpp>

#include "lockstep/lockstep.hpp"
#include "lockstep/train/video_task.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {

using Path = std::filesystem::path;
using doctest::Contains;

/// Squares that move up or down. In batches of 8, the 33 training videos leave a last batch of one.
struct MovingSquares {
  std::list<std::vector<std::uint8_t>> pixels;
  Videos videos{.class_names = {"down", "up"}, .options = {.stride = 1}};

  MovingSquares() {
    for (Index n = 0; n < 55; ++n) {
      auto& rgb = pixels.emplace_back(6 * 12 * 12 * 3);
      const Index x = Random(1).below(n, 10), y = Random(2).below(n, 5), label = n % 2;
      for (Index i = 0; i < std::ssize(rgb); ++i) {
        const Index frame = i / 432, row = i / 36 % 12 - y - (label == 0 ? frame : 5 - frame), column = i / 3 % 12 - x;
        rgb.data()[i] = row >= 0 && row < 3 && column >= 0 && column < 3 ? 255 : 0;
      }
      VideoSet& set = n < 33 ? videos.train : n < 49 ? videos.test : videos.validation;
      set.add(std::make_shared<MemoryVideo>(std::to_string(n), rgb, PictureSize{12, 12}, 25), static_cast<int>(label));
    }
  }
};

template <int Channels>
using Wide = Network<Input<Dynamic, 12, 12, 3>, Conv3d<3, 3, 3, Channels>, BatchNorm, ReLU, GlobalAvgPool, Dropout<0.1>,
                     Dense<Dynamic>>;
using Classifier = Wide<8>;

inline constexpr CpuDevice one_thread{.threads = 1};
inline auto optimizer(double rate = 0.03) { return Optimizers{Adam{.learning_rate = rate, .l2 = 1e-4}}.average(0.5); }

/// Runs as a new process would: with a new network and trainer.
struct Runs : MovingSquares {
  ScratchFolder folder;
  FitOptions options{.epochs = 4, .batch = 8, .out = folder / "run", .frames = 4, .progress = nullptr};

  FitResult fit(const Schedule& schedule = {}, double rate = 0.03, std::uint64_t seed = 0) const {
    Classifier net{{.classes = videos.class_count(), .seed = seed}};
    Trainer trainer{net, SoftmaxCrossEntropy{}, optimizer(rate), one_thread};
    trainer.set_schedule(schedule);
    return trainer.fit(videos, options);
  }

  std::string model() const { return contents(options.out / "model.safetensors"); }
  nlohmann::json metrics() const { return nlohmann::json::parse(contents(options.out / "metrics.json")); }
  Path checkpoint(int step) const { return options.out / fmt::format("checkpoints/step-{:09}.safetensors", step); }

  /// The model of a run with the same options that nothing interrupts.
  std::string uninterrupted(const Schedule& schedule = {}) const {
    Runs other;
    other.options.epochs = options.epochs;
    other.fit(schedule);
    return other.model();
  }

  /// Each file in the run's folder, with its bytes.
  std::map<Path, std::string> files() const {
    std::map<Path, std::string> result;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(options.out)) {
      if (entry.is_regular_file()) result[entry.path()] = contents(entry);
    }
    return result;
  }
};

struct EachStep : Callback {
  explicit EachStep(std::function<void(RunState&)> action) : action(std::move(action)) {}
  void on_step(RunState& run, const StepSummary& /*step*/) override { action(run); }
  std::function<void(RunState&)> action;
};

inline void write_file(const Path& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

}  // namespace lockstep::test
