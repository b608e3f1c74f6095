// Shares numbered tasks between the calling thread and Eigen's thread pool.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "lockstep/cpu/vector.hpp"

// After vector.hpp, which brings in the core of Eigen quietly.
#include <unsupported/Eigen/CXX11/ThreadPool>

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// While it lives, this thread treats denormal numbers as zero. They would cost a hundred cycles each.
class FlushDenormals {
 public:
  FlushDenormals() { set_mode(saved_ | flush_bits); }
  ~FlushDenormals() { set_mode(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
#if defined(__x86_64__)
  using Mode = std::uint32_t;
  static constexpr Mode flush_bits = 1U << 15 | 1U << 6;  // MXCSR: flush results, and read operands as zero
  static void get_mode(Mode& mode) { asm volatile("stmxcsr %0" : "=m"(mode)); }
  static void set_mode(Mode mode) { asm volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#elif defined(__aarch64__)
  using Mode = std::uint64_t;
  static constexpr Mode flush_bits = 1U << 24;  // FPCR: both at once
  static void get_mode(Mode& mode) { asm volatile("mrs %0, fpcr" : "=r"(mode)); }
  static void set_mode(Mode mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  using Mode = int;
  static constexpr Mode flush_bits = 0;
  static void get_mode(Mode&) {}
  static void set_mode(Mode) {}
#endif

  static Mode mode() {
    Mode current = 0;
    get_mode(current);
    return current;
  }

  Mode saved_ = mode();
};

/// A team of `count` threads, of which the caller is one. One thread at a time may call `run`, and no task may.
class Threads {
 public:
  explicit Threads(int count)
      : count_(std::max(count, 1)),
        shares_(static_cast<std::size_t>(count_)),
        pool_(count > 1 ? std::make_unique<Eigen::ThreadPool>(count - 1, /*allow_spinning=*/false) : nullptr) {}

  int count() const { return count_; }

  /// Calls `body(task, worker)` for each task below `tasks`, with denormals flushed, and returns when all are done.
  /// Tasks that run at the same time have different workers, each below `count()`. `body` must not throw.
  /// Each worker starts on its own stretch of consecutive tasks, whose data its cache may still hold from the last
  /// run, and then helps with the others.
  template <class Body>
  void run(Index tasks, Body body) {
    hand_out({tasks, &body, [](void* erased, Index task, int worker) { (*static_cast<Body*>(erased))(task, worker); }});
  }

 private:
  struct Job {
    Index tasks = 0;
    void* body = nullptr;
    void (*call)(void* body, Index task, int worker) = nullptr;
  };

  struct alignas(64) Share {
    std::atomic<Index> unclaimed = 0;
  };

  /// How long a helper looks for the next job before it goes back to sleep in the pool.
  static constexpr std::chrono::microseconds patience{200};

  // The caller waits for tasks, never for helpers, so one that wakes late delays nobody.
  void hand_out(const Job& job) noexcept {
    const FlushDenormals flush;
    if (!pool_ || job.tasks <= 1) {
      for (Index task = 0; task < job.tasks; ++task) job.call(job.body, task, 0);
      return;
    }
    job_ = job;
    unfinished_ = job.tasks;
    for (int owner = 0; owner < count_; ++owner) unclaimed(owner) = share_start(owner + 1) - share_start(owner);
    ++jobs_begun_;
    for (Index missing = std::min<Index>(count_, job.tasks) - 1 - awake_; missing > 0; --missing) {
      ++awake_;
      pool_->Schedule([this] { help(); });
    }
    work(0);
    while (unfinished_ > 0) std::this_thread::yield();
  }

  std::atomic<Index>& unclaimed(int owner) { return shares_[static_cast<std::size_t>(owner)].unclaimed; }
  Index share_start(int owner) const { return ceil_div(job_.tasks * owner, count_); }

  // A claimed task keeps its job from ending, so `job_` may be read after the claim and only then.
  void work(int worker) {
    Index finished = 0;
    for (int turn = 0; turn < count_; ++turn) {
      const int owner = (worker + turn) % count_;
      for (Index left = unclaimed(owner); left > 0;) {
        if (!unclaimed(owner).compare_exchange_weak(left, left - 1)) continue;
        job_.call(job_.body, share_start(owner + 1) - left, worker);
        ++finished;
        left = unclaimed(owner);
      }
    }
    if (finished > 0) unfinished_ -= finished;
  }

  void help() {
    const FlushDenormals flush;
    const int worker = pool_->CurrentThreadId() + 1;
    for (bool busy = true; busy;) {
      const Index seen = jobs_begun_;
      work(worker);
      busy = job_follows(seen);
    }
    --awake_;
    work(worker);  // A job that began a moment ago counted this helper as awake.
  }

  bool job_follows(Index seen) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (jobs_begun_ == seen) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      std::this_thread::yield();
    }
    return true;
  }

  int count_;
  Job job_;
  std::vector<Share> shares_;
  std::atomic<Index> jobs_begun_ = 0;
  std::atomic<Index> unfinished_ = 0;
  std::atomic<int> awake_ = 0;
  std::unique_ptr<Eigen::ThreadPool> pool_;  // Last, so that the helpers end before what they read.
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
