// A network without its type, and the interface of whatever runs one.
#pragma once

#include <memory>

#include "lockstep/graph/build.hpp"
#include "lockstep/runtime/inputs.hpp"
#include "lockstep/runtime/weights.hpp"

namespace lockstep {

struct Model {
  graph::Graph (*build)(const graph::Extents&) = nullptr;
  Index classes = Dynamic;
  std::uint64_t seed = 0;
  std::shared_ptr<Weights> weights{};
};

class Predictions {
 public:
  virtual ~Predictions() = default;
  /// The extents of a named layer's output for these inputs; with an empty name, of the network's.
  virtual Dims output_dims(const Inputs& inputs, std::string_view layer) = 0;
  virtual void predict(const Inputs& inputs, std::string_view layer, float* output) = 0;

  template <class Result>
  Result predict_as(const Inputs& inputs, std::string_view layer = {}) {
    Result result(output_dims(inputs, layer));
    predict(inputs, layer, result.data());
    return result;
  }
};

}  // namespace lockstep
