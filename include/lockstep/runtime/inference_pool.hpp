// Lets many threads run inference on one set of weights: each call borrows an executor that no other is using.
#pragma once

#include <mutex>

#include "lockstep/core/prebuilt.hpp"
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
    give_back(std::move(executor));
    return result;
  }

 private:
  LOCKSTEP_COMPILED std::unique_ptr<Predictions> take(Weights& weights);

  LOCKSTEP_COMPILED void give_back(std::unique_ptr<Predictions> executor);

  std::mutex mutex_;
  std::vector<std::unique_ptr<Predictions>> idle_;
};

}  // namespace lockstep::detail

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/inference_pool-inl.hpp"
#endif
