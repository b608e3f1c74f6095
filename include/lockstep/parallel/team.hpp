// A lasting thread for each replica but the first, which runs on the caller's.
#pragma once

#include <barrier>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace lockstep {

class Team {
 public:
  /// `on_failure` hears of the first exception of a run at once, so that it can release the others.
  Team(int size, std::function<void(int member, const std::exception&)> on_failure)
      : barrier_(size), on_failure_(std::move(on_failure)) {
    for (int member = 1; member < size; ++member) {
      threads_.emplace_back([this, member] {
        for (barrier_.arrive_and_wait(); task_; barrier_.arrive_and_wait()) perform(member);
      });
    }
  }
  ~Team() {
    task_ = nullptr;
    barrier_.arrive_and_wait();
  }

  /// Calls `task(member)` for each member at once. When all have ended, rethrows the first exception.
  void run(const auto& task) {
    task_ = std::cref(task);
    barrier_.arrive_and_wait();
    perform(0);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void perform(int member) {
    try {
      task_(member);
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception(), on_failure_(member, error);
    }
    barrier_.arrive_and_wait();
  }

  std::barrier<> barrier_;
  std::function<void(int, const std::exception&)> on_failure_;
  std::function<void(int)> task_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace lockstep
