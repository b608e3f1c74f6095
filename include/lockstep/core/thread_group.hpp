// Starts a number of threads, all or none, and copes with a process that forks while they run.
#pragma once

#include <unistd.h>

#include <functional>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

#include "lockstep/core/error.hpp"

namespace lockstep::detail {

class ThreadGroup {
 public:
  /// Runs `body(0)` to `body(count - 1)`, each on a thread. `stop` must make them all return.
  ThreadGroup(int count, const std::function<void(int)>& body, std::function<void()> stop) : stop_(std::move(stop)) {
    try {
      for (int number = 0; number < count; ++number) threads_.emplace_back(body, number);
    } catch (const std::system_error& error) {
      end();
      throw Error("cannot start thread {} of {}: {}; ask for fewer threads, or raise the process's limits",
                  threads_.size() + 1, count, error.code().message());
    }
  }
  ~ThreadGroup() { end(); }
  ThreadGroup(const ThreadGroup&) = delete;
  ThreadGroup& operator=(const ThreadGroup&) = delete;

 private:
  void end() {
    stop_();
    for (std::thread& thread : threads_) thread.join();
  }

  std::function<void()> stop_;
  std::vector<std::thread> threads_;
};

/// Deletes an object that has a `ThreadGroup`, except in a child of `fork`. `fork` copies only the calling
/// thread, so there the destructor would wait for ever: for the other threads, or for a lock that one of them held.
struct DeleteUnlessForked {
  pid_t process = ::getpid();

  template <class T>
  void operator()(T* object) const {
    if (::getpid() == process) delete object;
  }
};

template <class T>
using ThreadOwner = std::unique_ptr<T, DeleteUnlessForked>;

}  // namespace lockstep::detail
