#include "lockstep/cpu/threads.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <limits>
#include <thread>
#include <vector>

using namespace lockstep;

namespace {
bool flushes_denormals() {
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  return smallest_normal / 2 == 0;
}
}  // namespace

TEST_CASE("each task runs once, and no worker runs two at a time") {
  for (const int count : {1, 2, 5}) {
    cpu::Threads threads(count);
    std::vector<std::atomic<bool>> busy(static_cast<std::size_t>(count));
    std::atomic<int> clashes = 0;
    for (Index tasks = 0; tasks < 200; ++tasks) {
      std::vector<int> runs(static_cast<std::size_t>(tasks));
      threads.run(tasks, [&](Index task, int worker) {
        auto& flag = busy.at(static_cast<std::size_t>(worker));
        clashes += flag.exchange(true);
        ++runs.at(static_cast<std::size_t>(task));
        flag = false;
      });
      REQUIRE(std::ranges::count(runs, 1) == tasks);
    }
    CHECK(clashes == 0);
  }
}

TEST_CASE("every thread takes part, also after sleeping, and flushes denormals only inside a run") {
  constexpr int count = 3;
  cpu::Threads threads(count);
  for (int round = 0; round < 3; ++round) {
    std::latch all_present(count);
    std::atomic<int> flushing = 0;
    threads.run(count, [&](Index, int) {
      all_present.arrive_and_wait();
      flushing += flushes_denormals();
    });
    CHECK(flushing == count);
    CHECK_FALSE(flushes_denormals());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}
