// How many cores this process may use.
#pragma once

#include <sched.h>

#include <thread>

namespace lockstep {

inline int usable_cores() {
#ifdef CPU_COUNT
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace lockstep
