// How a `ThreadPool` hands its tasks out.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "lockstep/core/thread_group.hpp"
#include "lockstep/core/thread_pool.hpp"

namespace lockstep {

class ThreadPool::Helpers {
 public:
  Helpers(int count, void (*prepare)())
      : count_(count),
        shares_(static_cast<std::size_t>(count)),
        threads_(
            count - 1,
            [this, prepare](int helper) {
              if (prepare) prepare();
              help(helper + 1);
            },
            [this] { stopping_ = true, ++round_, wake(); }) {}

  /// The caller waits for tasks, never for helpers, so a helper that wakes late delays nobody.
  void run(const Work& work) {
    if (work.pinned && ::getpid() != process_) throw Error("these threads did not survive fork(): start them anew");
    work_ = work;
    unfinished_ = work.tasks;
    // A negative count marks a share that only its owner may take.
    for (int owner = 0; owner < count_; ++owner) unclaimed(owner) = work.pinned ? -1 : start(owner + 1) - start(owner);
    ++round_;
    wake();
    take_tasks(0);
    if (work.pinned) wait_until([&] { return unfinished_ == 0; });
    while (unfinished_ > 0) std::this_thread::yield();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct alignas(64) Share {
    std::atomic<Index> unclaimed = 0;
  };

  /// How long a thread polls before it goes to sleep.
  static constexpr std::chrono::microseconds patience{200};

  std::atomic<Index>& unclaimed(int owner) { return shares_[static_cast<std::size_t>(owner)].unclaimed; }
  Index start(int owner) const { return share_start(work_.tasks, owner, count_); }

  // A claimed task keeps `run` from returning, so `work_` may be read after the claim and only then.
  void take_tasks(int worker) {
    if (Index pinned = -1; unclaimed(worker) < 0 && unclaimed(worker).compare_exchange_strong(pinned, 0)) {
      perform(worker, worker);
      if (--unfinished_ == 0) wake();
      return;
    }
    Index finished = 0;
    for (int turn = 0; turn < count_; ++turn) {
      const int owner = (worker + turn) % count_;
      for (Index left = unclaimed(owner); left > 0;) {
        if (!unclaimed(owner).compare_exchange_weak(left, left - 1)) continue;
        perform(start(owner + 1) - left, worker);
        ++finished;
        left = unclaimed(owner);
      }
    }
    if (finished > 0) unfinished_ -= finished;
  }

  void perform(Index task, int worker) {
    try {
      work_.call(work_.body, task, worker);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  void help(int worker) {
    for (Index seen = round_; !stopping_; seen = round_) {
      take_tasks(worker);
      wait_until([&] { return round_ != seen; });
    }
  }

  void wait_until(auto done) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!done()) {
      if (std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
        continue;
      }
      std::unique_lock lock(mutex_);
      ++sleepers_;
      changed_.wait(lock, done);
      --sleepers_;
    }
  }

  /// In a child of `fork` the lock may be held for ever, and the caller does all tasks itself.
  void wake() {
    if (sleepers_ == 0 || ::getpid() != process_) return;
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  }

  int count_;
  pid_t process_ = ::getpid();
  Work work_;
  std::vector<Share> shares_;
  std::atomic<Index> round_ = 0, unfinished_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
  detail::ThreadGroup threads_;  // last, so that they end before what they read
};

LOCKSTEP_COMPILED ThreadPool::ThreadPool(int count, void (*prepare_helper)()) : count_(std::max(count, 1)) {
  if (count > 1) helpers_ = detail::ThreadOwner<Helpers>(new Helpers(count, prepare_helper));
}

LOCKSTEP_COMPILED void ThreadPool::run(const Work& work) {
  if (helpers_ && work.tasks > 1) return helpers_->run(work);
  for (Index task = 0; task < work.tasks; ++task) work.call(work.body, task, 0);
}

}  // namespace lockstep
