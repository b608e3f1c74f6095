// How much memory this process may use.
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "lockstep/core/shape.hpp"

namespace lockstep {

/// Who else needs as much of a machine's memory.
struct Sharers {
  int replicas = 1;   ///< in this process
  int processes = 1;  ///< on this machine
};

/// The least of the machine's memory and the limits of the process's control groups, as in a container or a Slurm job.
/// Other processes may share it. `root` stands before `/proc` and `/sys`.
inline Index shared_memory_limit(const std::string& root = "") {
  Index limit = Index{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:PATH. Version 2 names no controllers.
  for (std::string number, controllers, path;
       getline(groups, number, ':') && getline(groups, controllers, ':') && getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* file = controllers.empty() ? "/memory.max" : "/memory.limit_in_bytes";
    for (path.insert(path.begin(), '/'); !path.empty(); path.erase(path.rfind('/'))) {  // the groups around it bind too
      std::ifstream in(std::string(root).append("/sys/fs/cgroup/").append(controllers).append(path).append(file));
      if (Index bytes = 0; in >> bytes) limit = std::min(limit, bytes);  // "max" stands for none
    }
  }
  return limit;
}

/// The limit that `ulimit -v` sets for this process alone.
inline Index own_memory_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_AS, &limit);
  return static_cast<Index>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
}

}  // namespace lockstep
