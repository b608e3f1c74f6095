// A network: a list of layer types whose shapes are checked as it compiles, and the host's copy of its weights.
#pragma once

#include "lockstep/core/isa.hpp"
#include "lockstep/graph/shape_error.hpp"
#include "lockstep/layers/attention.hpp"
#include "lockstep/layers/containers.hpp"
#include "lockstep/layers/functions.hpp"
#include "lockstep/layers/layers.hpp"
#include "lockstep/layers/sequences.hpp"
#include "lockstep/layers/temporal_shift.hpp"
#include "lockstep/runtime/executor.hpp"
#include "lockstep/runtime/inference_pool.hpp"
#include "lockstep/runtime/summary.hpp"
#include "lockstep/weights/weight_files.hpp"

namespace lockstep {

namespace cpu::inline LOCKSTEP_ISA {
struct Device;
}
/// The default device. `lockstep/lockstep.hpp` defines it.
using CpuDevice = cpu::Device;

namespace detail {
template <Index Count>
constexpr Index known_count() {
  static_assert(Count != Dynamic, "lockstep: this count depends on a Dynamic extent");
  return Count;
}

template <class Root, int K>
struct OutputOf {
  static constexpr Dims dims = graph::census_of<Root>.outputs[K];
};

/// One type for one output, and a tuple for several.
template <class Root, class Numbers = std::make_integer_sequence<int, graph::census_of<Root>.output_count>>
struct OutputsOf;

template <class Root, int... K>
struct OutputsOf<Root, std::integer_sequence<int, K...>> {
  template <class... Types>
  using OneOrTuple =
      std::conditional_t<sizeof...(K) == 1, std::tuple_element_t<0, std::tuple<Types...>>, std::tuple<Types...>>;

  using Shapes = TypeList<ShapeOf<OutputOf<Root, K>>...>;
  using Sample = OneOrTuple<ShapeOf<OutputOf<Root, K>>...>;
  using Batch = OneOrTuple<typename BatchOf<float, ShapeOf<OutputOf<Root, K>>>::type...>;
};

template <class Root, Name Layer>
struct NamedOutputOf {
  static constexpr auto name = Layer;
  static constexpr graph::Census census = graph::take_census<Root>(name.view());
  static_assert(census.matches == 1, "lockstep: exactly one layer must have this name");
  static constexpr Dims dims = census.outputs[0];
};
}  // namespace detail

template <class... Layers>
class Network : graph::Verdict<Sequential<Layers...>> {
 public:
  using Root = Sequential<Layers...>;

  /// The `Shape` of one sample's output, and the `Tensor` of a batch's. With several outputs, tuples of them.
  using Output = typename detail::OutputsOf<Root>::Sample;
  using OutputBatch = typename detail::OutputsOf<Root>::Batch;

  /// Weights and biases, frozen ones included.
  static constexpr Index parameter_count = detail::known_count<graph::census_of<Root>.parameters>();

  /// Float32 variables, their gradients, Adam's state and every layer's output outside a `Recompute`.
  /// `Trainer::memory_bytes` knows what a back end fuses away and what scratch it adds.
  static constexpr Index training_bytes(Index batch) {
    constexpr const graph::Census& census = graph::census_of<Root>;
    return bytes_of<float>(detail::known_count<census.stored>() + 3 * census.trained +
                           batch * detail::known_count<census.activations>());
  }

  Network() : Network(NetworkOptions{}) {}
  explicit Network(const NetworkOptions& options)
      : model_(detail::make_model(graph::build<Root>, options, typeid(Network).name())) {}

  /// Inference on the CPU, with a batch for each `Input`. Many threads may call it at once, while none
  /// changes the weights.
  template <class Device = CpuDevice>
  OutputBatch operator()(const detail::Batched auto&... batches) const {
    return predict<OutputBatch, Device>(inputs(batches...), {});
  }

  /// The same, as far as the layer that is `Named` so.
  template <Name Layer, class Device = CpuDevice>
  auto output(const detail::Batched auto&... batches) const {
    using Found = detail::NamedOutputOf<Root, Layer>;
    return predict<typename detail::BatchOf<float, ShapeOf<Found>>::type, Device>(inputs(batches...),
                                                                                  Found::name.view());
  }

  /// Writes safetensors that PyTorch's `load_state_dict` takes. A failure leaves an existing file as it was.
  void save(const std::filesystem::path& path) const { save_weights(path, *model_.weights); }

  /// A file that does not fit leaves the network unchanged. For a new head, `net.load(path, {.skip = {"fc"}})`.
  /// The file's normalisation comes along with the network's first variable.
  void load(const std::filesystem::path& path, const LoadOptions& options = {}) {
    load_weights(path, *model_.weights, options);
  }

  /// What plain RGB bytes get as an input: set by `fit` and `load`, and kept by `save`. Without one they are scaled to
  /// the range 0 to 1. Floats and `Pixels` are taken as they come.
  const std::optional<Normalisation>& normalisation() const { return model_.weights->normalisation(); }
  void set_normalisation(const std::optional<Normalisation>& normalisation) {
    model_.weights->set_normalisation(normalisation);
  }

  /// A copy of one variable's current values, in the shape that `summary` shows.
  std::vector<float> variable(std::string_view name) const {
    const graph::Variable& found = model_.weights->variable(name);
    const float* values = model_.weights->read() + found.offset;
    return {values, values + found.size()};
  }

  void set_variable(std::string_view name, std::span<const float> values) {
    const graph::Variable& found = model_.weights->variable(name);
    if (std::ssize(values) != found.size()) throw Error("{} has {} values, not {}", name, found.size(), values.size());
    std::ranges::copy(values, model_.weights->write() + found.offset);
  }

  /// Each layer's output shape and parameters, and each variable's.
  std::string summary() const { return summarise(model_.graph()); }

  // For trainers.
  const Model& model() const { return model_; }
  static Inputs inputs(const detail::Batched auto&... batches) {
    return detail::gather_inputs<Root>(std::make_integer_sequence<int, sizeof...(batches)>{}, batches...);
  }

 private:
  template <class Result, class Device>
  Result predict(const Inputs& inputs, std::string_view layer) const {
    return inference_->predict<Result>(*model_.weights, inputs, layer, [&] {
      return make_predictions(Device{}, model_, KernelMakers<typename Device::Backend>::template of<Root>());
    });
  }

  Model model_;
  std::unique_ptr<detail::InferencePool> inference_ = std::make_unique<detail::InferencePool>();
};

}  // namespace lockstep
