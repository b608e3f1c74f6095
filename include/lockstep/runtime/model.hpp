// A network without its type, and the interface of whatever runs one.
#pragma once

#include <memory>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/build.hpp"
#include "lockstep/runtime/inputs.hpp"
#include "lockstep/runtime/profile.hpp"
#include "lockstep/runtime/weights.hpp"

namespace lockstep {

struct Model {
  /// Builds the graph for samples of these extents; with none, for the declared ones.
  std::function<graph::Graph(std::span<const Dims>)> build{};
  std::uint64_t seed = 0;
  std::shared_ptr<Weights> weights{};
  const char* type = "";  ///< the compiler's name for the network's type

  graph::Graph graph(std::span<const Dims> inputs = {}) const { return build(inputs); }
};

struct NetworkOptions {
  Index classes = Dynamic;     ///< for `Dense<Dynamic>`
  Index vocabulary = Dynamic;  ///< for `Embedding<Dynamic, ...>`
  std::uint64_t seed = 0;      ///< of the first weights and of dropout
  Initializer initializer{};   ///< for the layers that name none
};

namespace detail {
LOCKSTEP_COMPILED Model make_model(graph::Graph (*build)(const graph::Extents&), const NetworkOptions& options,
                                   const char* type);
}  // namespace detail

class Predictions {
 public:
  virtual ~Predictions() = default;
  /// The extents of a named layer's output for these inputs; with an empty name, of the network's.
  virtual Dims output_dims(const Inputs& inputs, std::string_view layer) = 0;
  virtual void predict(const Inputs& inputs, std::string_view layer, float* output) = 0;
  /// Runs inference, and shows the output of each fused block or other layer to `visit(name, values)`.
  using Visitor = std::function<void(const std::string&, std::span<const float>)>;
  virtual void activations(const Inputs& inputs, const Visitor& visit) = 0;
  /// One for each shape of batch and mode that has run since the last call, training included. The latest is first.
  virtual std::vector<Profile> take_profiles() = 0;

  template <class Result>
  Result predict_as(const Inputs& inputs, std::string_view layer = {}) {
    Result result(output_dims(inputs, layer));
    predict(inputs, layer, result.data());
    return result;
  }
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/model_body.hpp"
#endif
