// Checks the caller's tensors against a network's inputs, and forgets their types.
#pragma once

#include "lockstep/core/error.hpp"
#include "lockstep/core/pixels.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/census.hpp"
#include "lockstep/runtime/sequences.hpp"

namespace lockstep {

/// A batch for each of a network's inputs, borrowed from the caller.
struct Inputs {
  Index batch = 0;
  int count = 0;
  Array<Dims, ops::max_inputs> shapes{};  ///< of one sample
  Array<ops::InputSource, ops::max_inputs> sources{};
  StreamState* state = nullptr;
  Index first_state = 0;  ///< the sample of `state` that this batch starts at

  template <class T>
  void add(const T* data, const Dims& dims, std::span<const Affine> normalisation = {}) {
    add_elements(data, std::same_as<T, std::uint8_t>, dims, normalisation);
  }

  /// The elements are bytes, or else four bytes wide.
  LOCKSTEP_COMPILED void add_elements(const void* data, bool is_bytes, const Dims& dims,
                                      std::span<const Affine> normalisation);

  /// For the input that was added last.
  LOCKSTEP_COMPILED void set_lengths(std::span<const Index> lengths);

  LOCKSTEP_COMPILED void set_state(StreamState& stream);

  /// A bit for each input that has lengths.
  unsigned padded() const {
    unsigned bits = 0;
    for (int k = 0; k < count; ++k) bits |= sources[k].lengths ? 1U << k : 0;
    return bits;
  }

  /// `size` of the samples, from `first` on.
  LOCKSTEP_COMPILED Inputs slice(Index first, Index size) const;
};

namespace detail {

template <class T>
concept Batched = requires { typename T::StaticShape; };

template <class Given, class Expected>
constexpr bool check_batch() {
  constexpr bool fits = Given::dims.agrees_with(Expected::dims);
  static_assert(fits, "lockstep: this tensor does not have the expected shape; see check_batch<Given, Expected>");
  return fits;
}

template <class Root, int Slot>
struct BatchOfInput {
  static constexpr Dims dims = graph::census_of<Root>.inputs[Slot].with_front(Dynamic);
  static constexpr bool ids = graph::census_of<Root>.holds_ids[Slot];
};

/// The extents that are `Dynamic` in a tensor's type are checked here.
inline void check_extents(std::string_view what, const Dims& given, const Dims& expected) {
  if (!given.agrees_with(expected)) throw Error("{} must be {}, not {}", what, to_string(expected), to_string(given));
}

template <class Expected, Batched T>
void add_input(Inputs& inputs, const T& tensor) {
  using Element = typename T::value_type;
  static_assert(
      Expected::ids ? std::same_as<Element, int> : std::same_as<Element, float> || std::same_as<Element, std::uint8_t>,
      "lockstep: an Input holds float or std::uint8_t, and Ids hold int");
  if constexpr (requires { tensor.batch; }) {
    add_input<Expected>(inputs, tensor.batch);
    if constexpr (requires { tensor.lengths; }) {
      inputs.set_lengths(tensor.lengths);
    } else {
      inputs.set_state(tensor.state);
    }
  } else if constexpr (requires { tensor.normalisation; }) {
    check_extents("the input", tensor.bytes.dims(), Expected::dims);
    inputs.add(tensor.bytes.data(), tensor.bytes.dims(), tensor.normalisation);
  } else {
    check_extents("the input", tensor.dims(), Expected::dims);
    inputs.add(tensor.data(), tensor.dims());
  }
}

template <class Root, int... Slots, Batched... Tensors>
Inputs gather_inputs(std::integer_sequence<int, Slots...>, const Tensors&... tensors) {
  constexpr bool counted = sizeof...(Tensors) == graph::census_of<Root>.input_count;
  constexpr bool refused = graph::census_of<Root>.refusal.happened;  // which has had its error
  static_assert(counted || refused, "lockstep: give one tensor for each Input of the network");
  Inputs inputs;
  if constexpr (counted && !refused) {
    (check_batch<typename Tensors::StaticShape, ShapeOf<BatchOfInput<Root, Slots>>>(), ...);
    (add_input<BatchOfInput<Root, Slots>>(inputs, tensors), ...);
  }
  return inputs;
}

template <class T, class SampleShape>
struct BatchOf;
template <class T, int... Extents>
struct BatchOf<T, Shape<Extents...>> {
  using type = Tensor<T, Dynamic, Extents...>;
};

}  // namespace detail
}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/inputs-inl.hpp"
#endif
