// Spreads the opening of many files over the cores.
#pragma once

#include <algorithm>

#include "lockstep/core/cores.hpp"
#include "lockstep/core/thread_pool.hpp"

namespace lockstep::detail {

inline int default_loader_threads() { return std::clamp(usable_cores(), 1, 16); }

/// Calls `work(i)` for each `i` below `count`.
void on_all_cores(std::size_t count, const auto& work) {
  ThreadPool(default_loader_threads()).run(static_cast<Index>(count), [&](Index i, int /*worker*/) {
    work(static_cast<std::size_t>(i));
  });
}

}  // namespace lockstep::detail
