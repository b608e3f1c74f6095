// Shows how a run is going: a bar that redraws itself on a terminal, and a plain line for each epoch.
#pragma once

#include <unistd.h>

#include "lockstep/run/callback.hpp"

namespace lockstep::detail {

class Progress final : public Callback {
 public:
  explicit Progress(std::FILE* out) : out_(out), redraws_(::isatty(::fileno(out)) != 0) {}
  ~Progress() override {
    if (bar_is_up_) std::fputc('\n', out_);
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void on_start(RunState& run) override {
    if (run.step > 0) print(fmt::format("resuming after step {} of {}", run.step, run.steps), /*keep=*/true);
  }

  void on_step(RunState& run, const StepSummary& step) override {
    ++done_;
    samples_ += static_cast<double>(step.samples);
    rate_ = step.learning_rate;
    if (run.seconds - shown_at_ >= (redraws_ ? 0.1 : 30)) show(run, /*keep=*/!redraws_);
  }

  void on_epoch(RunState& run) override { show(run, /*keep=*/true); }

  void on_evaluation(RunState& /*run*/, HeldOut set, const Evaluation& scores) override {
    if (set == HeldOut::validation) print(fmt::format("validation accuracy {:.3f}", scores.accuracy), /*keep=*/true);
  }

 private:
  static constexpr Index bar_width = 10;

  void show(const RunState& run, bool keep) {
    shown_at_ = run.seconds;
    const auto left = static_cast<Index>(run.seconds / done_ * static_cast<double>(run.steps - run.step));
    const std::string bar(to_size(bar_width * run.step / run.steps), '#');
    print(
        fmt::format("epoch {}/{} [{:.<{}}] loss {:.3f} acc {:.2f} lr {:.1e} {:.1f}/s {}:{:02} left, data wait {:.0f}%",
                    ceil_div(run.step, run.steps_per_epoch), ceil_div(run.steps, run.steps_per_epoch), bar, bar_width,
                    run.epoch.loss, run.epoch.accuracy, rate_, samples_ / run.seconds, left / 60, left % 60,
                    100 * run.waited_seconds / run.seconds),
        keep);
  }

  /// Wrapping is off while the bar is drawn, since a wrapped line cannot be redrawn.
  void print(const std::string& line, bool keep) {
    std::fprintf(out_, keep ? "%s%s\n" : "%s\x1b[?7l%s\x1b[?7h", redraws_ ? "\r\x1b[K" : "", line.c_str());
    std::fflush(out_);
    bar_is_up_ = !keep;
  }

  std::FILE* out_;
  bool redraws_, bar_is_up_ = false;
  double done_ = 0, samples_ = 0, rate_ = 0, shown_at_ = 0;
};

}  // namespace lockstep::detail
