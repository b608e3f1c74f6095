// Lends the executors of an `InferencePool`.
#pragma once

#include "lockstep/runtime/inference_pool.hpp"

namespace lockstep::detail {

LOCKSTEP_COMPILED std::unique_ptr<Predictions> InferencePool::take(Weights& weights) {
  const std::scoped_lock lock(mutex_);
  weights.read();  // fetches them from a device, which only one thread may do
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Predictions> executor = std::move(idle_.back());
  idle_.pop_back();
  return executor;
}

LOCKSTEP_COMPILED void InferencePool::give_back(std::unique_ptr<Predictions> executor) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(executor));
}

}  // namespace lockstep::detail
