// Turns SIGINT and SIGTERM into a flag. The library itself installs no handler.
#pragma once

#include <atomic>
#include <csignal>
#include <ctime>

namespace example {

/// While it lives, a signal sets `arrived`. Another, some seconds later, ends the program at once. One that
/// comes sooner does not, since launchers often deliver a signal twice.
class StopSignals {
 public:
  static inline std::atomic<bool> arrived = false;
  static inline std::atomic<int> last = 0;  ///< the number of the latest signal

  StopSignals() = default;
  ~StopSignals() {
    std::signal(SIGINT, interrupt_);
    std::signal(SIGTERM, terminate_);
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

 private:
  static void handle(int number) {
    static std::atomic<std::time_t> first = 0;
    const std::time_t now = std::time(nullptr);  // NOLINT(bugprone-signal-handler): POSIX allows it
    if (!arrived) first = now;
    last = number;
    arrived = true;
    if (now - first < 2) return;
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  void (*interrupt_)(int) = std::signal(SIGINT, handle);
  void (*terminate_)(int) = std::signal(SIGTERM, handle);
};

}  // namespace example
