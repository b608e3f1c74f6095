// A network without its type, and the interface of whatever runs one.
#pragma once

#include <memory>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/build.hpp"
#include "lockstep/runtime/inputs.hpp"
#include "lockstep/runtime/profile.hpp"
#include "lockstep/weights/weights.hpp"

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
  /// The extents of a named layer's output for these inputs; with an empty name, of one of the network's.
  virtual Dims output_dims(const Inputs& inputs, std::string_view layer, std::size_t output = 0) = 0;
  /// Writes as many of the outputs as it is given room for.
  virtual void predict_all(const Inputs& inputs, std::string_view layer, std::span<float* const> outputs) = 0;
  void predict(const Inputs& inputs, std::string_view layer, float* output) {
    predict_all(inputs, layer, {&output, 1});
  }
  /// Runs inference, and shows the output of each kernel to `visit(name, values)`.
  using Visitor = std::function<void(const std::string&, std::span<const float>)>;
  virtual void activations(const Inputs& inputs, const Visitor& visit) = 0;
  /// One for each shape of batch and mode that has run since the last call, training included. The latest is first.
  virtual std::vector<Profile> take_profiles() = 0;

  /// `Result` is a `Tensor`, or a tuple of one for each output.
  template <class Result>
  Result predict_as(const Inputs& inputs, std::string_view layer = {}) {
    if constexpr (detail::Batched<Result>) {
      return std::get<0>(predict_as<std::tuple<Result>>(inputs, layer));
    } else {
      return [&]<std::size_t... K>(std::index_sequence<K...>) {
        Result results{std::tuple_element_t<K, Result>(output_dims(inputs, layer, K))...};
        predict_all(inputs, layer, std::array{std::get<K>(results).data()...});
        return results;
      }(std::make_index_sequence<std::tuple_size_v<Result>>{});
    }
  }
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/model-inl.hpp"
#endif
