// Shares numbered tasks between the calling thread and a pool of helpers.
#pragma once

#include <memory>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/cpu/denormals.hpp"
#include "lockstep/cpu/vector.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// A team of `count` threads, of which the caller is one. One thread at a time may call `run`, and no task may.
class Threads {
 public:
  LOCKSTEP_COMPILED explicit Threads(int count);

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

  class Pool;

  LOCKSTEP_COMPILED void hand_out(const Job& job) noexcept;

  int count_;
  std::unique_ptr<Pool, void (*)(Pool*)> pool_;  // null for one thread
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/cpu/thread_pool.hpp"
#endif
