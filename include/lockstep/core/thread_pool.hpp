// Shares numbered tasks between the calling thread and a pool of helpers.
#pragma once

#include <memory>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep {

/// `count` threads, of which the caller is one. One thread at a time may use a pool, and none of its tasks may.
/// If tasks throw, the caller gets the first exception, once no task is running.
class ThreadPool {
 public:
  /// Each helper first calls `prepare_helper`, if there is one.
  LOCKSTEP_COMPILED explicit ThreadPool(int count, void (*prepare_helper)() = nullptr);

  int count() const { return count_; }

  /// Calls `body(task, worker)` for each task below `tasks`, and returns when all are done. Tasks that run at the same
  /// time have different workers, each below `count()`. Each worker starts on its own range of tasks, whose data its
  /// cache may still hold from the last call, and then helps with the others.
  template <class Body>
  void run(Index tasks, Body body) {
    run({tasks, &body, call<Body>, /*pinned=*/false});
  }

  /// Calls `body(worker)` once on each thread, so the calls may wait for each other. Worker 0 is the caller.
  template <class Body>
  void run_on_each(Body body) {
    auto on_worker = [&body](Index /*task*/, int worker) { body(worker); };
    run({count_, &on_worker, call<decltype(on_worker)>, /*pinned=*/true});
  }

 private:
  struct Work {
    Index tasks = 0;
    void* body = nullptr;
    void (*call)(void* body, Index task, int worker) = nullptr;
    bool pinned = false;  // no worker takes another's task
  };
  class Helpers;

  template <class Body>
  static void call(void* body, Index task, int worker) {
    (*static_cast<Body*>(body))(task, worker);
  }

  LOCKSTEP_COMPILED void run(const Work& work);

  int count_;
  std::shared_ptr<Helpers> helpers_;  // null for one thread
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/core/thread_pool-inl.hpp"
#endif
