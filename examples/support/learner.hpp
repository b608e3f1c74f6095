// Trains any network of built-in layers on the device and the replicas that a command line asks for. It takes no
// types, so the examples share one build of it, and need no CUDA unit of their own.
#pragma once

#include "lockstep/step/device_replica.hpp"

namespace example {
using namespace lockstep;

/// `replicas` counts this process's.
std::unique_ptr<Learner> cpu_learner(const Model& model, const Recipe& recipe, int replicas);
std::unique_ptr<Learner> gpu_learner(const Model& model, const Recipe& recipe, int replicas);

}  // namespace example
