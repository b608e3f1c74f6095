// Lets many threads run inference on one set of weights: each call borrows an executor that no other is using.
#pragma once

#include <mutex>

#include "lockstep/runtime/model.hpp"

namespace lockstep::detail {

class InferencePool {
 public:
  /// `make()` gives a new executor, if all are busy.
  template <class Result>
  Result predict(Weights& weights, const Inputs& inputs, std::string_view layer, auto make) {
    std::unique_ptr<Predictions> executor = take(weights);
    if (!executor) executor = make();
    auto result = executor->predict_as<Result>(inputs, layer);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(executor));
    return result;
  }

 private:
  std::unique_ptr<Predictions> take(Weights& weights) {
    const std::scoped_lock lock(mutex_);
    weights.read();  // fetches them from a device, which only one thread may do
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Predictions> executor = std::move(idle_.back());
    idle_.pop_back();
    return executor;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Predictions>> idle_;
};

}  // namespace lockstep::detail
