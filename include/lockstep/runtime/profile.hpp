// Where a network's time and memory go, kernel by kernel.
#pragma once

#include <vector>

#include "lockstep/core/format.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/fusion.hpp"

namespace lockstep {

/// One layer, or several that one kernel runs.
struct KernelProfile {
  std::string layer, kinds;
  std::string algorithm{};     ///< for a convolution: the algorithm of each pass
  double flops = 0;            ///< of a run's products, counted as direct sums
  Index bytes = 0;             ///< of its output, and of what it keeps
  double forward_seconds = 0;  ///< of a run, on average; 0 on a GPU
  double backward_seconds = 0;
};

/// Of one shape of batch in one mode.
struct Profile {
  Index batch = 0;
  bool training = false;
  Index runs = 0;
  Index arena_bytes = 0;
  std::vector<KernelProfile> kernels{};
};

/// `gradients` says which nodes' outputs have one, and is empty in inference.
LOCKSTEP_COMPILED KernelProfile describe(const graph::NodeGroup& group, Index batch,
                                         const std::vector<bool>& gradients);

/// A table with a line for each kernel. Winograd's tiles save products, so GFLOP/s can pass the processor's peak.
LOCKSTEP_COMPILED std::string to_string(const Profile& profile);

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/profile-inl.hpp"
#endif
