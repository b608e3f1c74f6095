// Shows how a run is going: a bar that redraws itself on a terminal, and a plain line for each epoch.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "lockstep/core/format.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep {

class Progress {
 public:
  /// With a null `out` it shows nothing.
  Progress(std::FILE* out, Index epochs, Index steps)
      : out_(out), redraws_(out && ::isatty(::fileno(out)) != 0), epochs_(epochs), steps_(steps) {}
  ~Progress() {
    if (bar_is_up_) std::fputc('\n', out_);
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void add_step(Index samples, float loss, float accuracy, double waited_seconds) {
    const auto weight = static_cast<double>(samples);
    ++done_;
    samples_ += weight;
    epoch_samples_ += weight;
    loss_ += loss * weight;
    accuracy_ += accuracy * weight;
    waited_ = waited_seconds;
    if (seconds() - shown_at_ >= (redraws_ ? 0.1 : 30)) show(/*keep=*/!redraws_);
  }

  /// The epoch's mean so far.
  double loss() const { return loss_ / epoch_samples_; }
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count(); }

  void end_epoch() {
    show(/*keep=*/true);
    ++epoch_;
    epoch_samples_ = loss_ = accuracy_ = 0;
  }

 private:
  static constexpr std::size_t bar_width = 10;

  void show(bool keep) {
    shown_at_ = seconds();
    if (!out_) return;
    const double part = static_cast<double>(done_) / static_cast<double>(steps_);
    const auto left = static_cast<Index>(shown_at_ / part - shown_at_);
    const std::string bar(static_cast<std::size_t>(part * bar_width), '#');
    // Wrapping is off while the bar is drawn, since a wrapped line cannot be redrawn.
    const std::string line =
        fmt::format("{}epoch {}/{} [{:.<{}}] loss {:.3f} acc {:.2f} {:.1f}/s data wait {:.0f}% {}:{:02} left{}",
                    !redraws_ ? ""
                    : keep    ? "\r\x1b[K"
                              : "\r\x1b[K\x1b[?7l",
                    epoch_ + 1, epochs_, bar, bar_width, loss(), accuracy_ / epoch_samples_, samples_ / shown_at_,
                    100 * waited_ / shown_at_, left / 60, left % 60, keep ? "\n" : "\x1b[?7h");
    std::fputs(line.c_str(), out_);
    std::fflush(out_);
    bar_is_up_ = !keep;
  }

  std::FILE* out_;
  bool redraws_, bar_is_up_ = false;
  Index epochs_, steps_, epoch_ = 0, done_ = 0;
  double samples_ = 0, epoch_samples_ = 0, loss_ = 0, accuracy_ = 0, waited_ = 0, shown_at_ = 0;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace lockstep
