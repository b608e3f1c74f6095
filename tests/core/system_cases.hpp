// Threads, memory limits and error messages: what a host's process relies on.
#pragma once

#include <doctest/doctest.h>

#include "lockstep/core/memory_limit.hpp"
#include "lockstep/core/thread_pool.hpp"
#include "support/child_process.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {

TEST_CASE("a task's exception reaches the caller, and the pool goes on") {
  ThreadPool pool(3);
  std::atomic<int> done = 0;
  const auto task = [&](Index number, int /*worker*/) {
    if (number == 70) throw Error("task {} failed", number);
    ++done;
  };
  CHECK_THROWS_WITH_AS(pool.run(100, task), "task 70 failed", Error);
  done = 0;
  pool.run(50, task);
  CHECK(done == 50);
}

#ifndef __SANITIZE_ADDRESS__  // which reserves terabytes of addresses
TEST_CASE("threads that cannot start give an error, and the process goes on") {
  CHECK(holds_in_child([] {
    const rlimit limit{1U << 28, 1U << 28};
    ::setrlimit(RLIMIT_AS, &limit);
    return throws_with("cannot start thread", [] { const ThreadPool pool(10'000); }) && ThreadPool(2).count() == 2;
  }));
}
#endif

TEST_CASE("the memory limit is the least of the control groups around the process") {
  const ScratchFolder root;
  const auto put = [&](const std::string& name, const char* text) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto limit = [&] { return shared_memory_limit((root / "").string()); };
  const Index machine = limit();
  CHECK(machine > 1 << 28);

  put("proc/self/cgroup", "0::/slurm/job\n");
  put("sys/fs/cgroup/slurm/job/memory.max", "max\n");
  CHECK(limit() == machine);
  put("sys/fs/cgroup/slurm/memory.max", "5000\n");
  CHECK(limit() == 5000);
  put("sys/fs/cgroup/memory.max", "4000\n");  // a container sees its own group as the root
  CHECK(limit() == 4000);

  put("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n");
  put("sys/fs/cgroup/memory/docker/abc/memory.limit_in_bytes", "3000\n");
  CHECK(limit() == 3000);
}

TEST_CASE("an error's message holds no terminal escapes from a name") {
  const std::string message = Error("cannot read {}\nat all", "caf\u00e9\x1b[2J\r\u009b").what();
  CHECK(message.find_first_of("\x1b\r\x9b") == std::string::npos);
  CHECK(message.starts_with("cannot read caf\u00e9"));
  CHECK(message.ends_with("\nat all"));
}

}  // namespace lockstep::test
