// The threads that the CPU's kernels run on.
#pragma once

#include "lockstep/core/thread_pool.hpp"
#include "lockstep/cpu/denormals.hpp"
#include "lockstep/cpu/vector.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// A `ThreadPool` whose tasks run with denormal numbers flushed.
class Threads {
 public:
  explicit Threads(int count) : pool_(count, FlushDenormals::for_this_thread) {}

  int count() const { return pool_.count(); }

  /// See `ThreadPool::run`.
  void run(Index tasks, auto body) {
    const FlushDenormals flush;
    pool_.run(tasks, body);
  }

 private:
  ThreadPool pool_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
