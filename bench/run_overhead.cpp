// The share of a run of the small C3D that is neither a step nor a wait for data: logs, checkpoints and the run's
// files.
#include <CLI/CLI.hpp>

#include "lockstep/lockstep.hpp"
#include "lockstep/models/c3d.hpp"
#include "lockstep/run/stopwatch.hpp"
#include "lockstep/video.hpp"

using namespace lockstep;

/// The schedule is asked just before a step, and `RunState::seconds` is read just after it.
struct Timer : Callback {
  detail::Stopwatch watch;
  std::optional<double> step_began;
  double stepping = 0, waiting = 0;

  void on_start(RunState& /*run*/) override { watch = {}, step_began.reset(); }
  void on_step(RunState& run, const StepSummary& /*step*/) override {
    stepping += run.seconds - std::exchange(step_began, {}).value_or(run.seconds);
    waiting = run.waited_seconds;
  }
};

int main(int argc, char** argv) try {
  CLI::App app("Measures what fit's default logging and checkpoints cost.");
  std::filesystem::path data;
  FitOptions options;
  app.add_option("DATA", data)->required();
  app.add_option("--out", options.out)->required()->check(CLI::NonexistentPath);
  app.add_option("--epochs", options.epochs);
  CLI11_PARSE(app, argc, argv);

  Videos videos = open_videos(data, {.short_side = 64});
  videos.validation = videos.test = {};
  models::C3dSmall<Dynamic> net{{.classes = videos.class_count()}};
  Trainer trainer{net, SoftmaxCrossEntropy{}, Adam{}};
  Timer timer;
  options.callbacks = {&timer};
  trainer.set_schedule([&](Index /*step*/) {
    timer.step_began = timer.step_began.value_or(timer.watch.seconds());
    return 1.0;
  });
  const detail::Stopwatch whole;
  trainer.fit(videos, options);
  const double seconds = whole.seconds(), rest = seconds - timer.stepping - timer.waiting;
  fmt::print("{{\"seconds\": {:.2f}, \"overhead_seconds\": {:.3f}, \"share\": {:.4f}}}\n", seconds, rest,
             rest / seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "run_overhead: %s\n", error.what());
  return 1;
}
