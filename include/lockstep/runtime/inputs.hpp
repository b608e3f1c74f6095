// Checks the caller's tensors against a network's inputs, and forgets their types.
#pragma once

#include "lockstep/core/pixels.hpp"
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
    if (dims.without_front().size() == 0) throw Error("input {} is empty: it is {}", count, to_string(dims));
    if (count > 0 && dims[0] != batch) throw Error("input {} has {} samples but input 0 has {}", count, dims[0], batch);
    batch = dims[0];
    const Index per_sample = batch * dims.channels(), given = std::ssize(normalisation);
    if (given != 0 && given != per_sample && (dims.rank() < 3 || given != per_sample * dims[1])) {
      throw Error("pixels of {} need an Affine for each channel of each sample or frame, not {}", to_string(dims),
                  given);
    }
    const Index run = given == 0 ? dims.without_front().size() : dims.size() / (given / dims.channels());
    shapes[count] = dims.without_front();
    sources[count++] = {data, std::same_as<T, std::uint8_t>, given == 0 ? nullptr : normalisation.data(), run};
  }

  /// For the input that was added last.
  void set_lengths(std::span<const Index> lengths) {
    const int k = count - 1;
    if (std::ssize(lengths) != batch) throw Error("input {} has {} samples but {} lengths", k, batch, lengths.size());
    for (const Index length : lengths) {
      if (length < 0 || length > shapes[k][0])
        throw Error("input {} has {} steps, so a length cannot be {}", k, shapes[k][0], length);
    }
    sources[k].lengths = lengths.data();
  }

  void set_state(StreamState& stream) {
    if (state && state != &stream) throw Error("the inputs of one call must share one state");
    if (!stream.values.empty() && stream.batch != batch) {
      throw Error("the state is that of {} samples, but the batch has {}", stream.batch, batch);
    }
    stream.batch = batch;
    state = &stream;
  }

  /// `size` of the samples, from `first` on.
  Inputs slice(Index first, Index size) const {
    Inputs part = *this;
    part.batch = size;
    part.first_state += first;
    for (int k = 0; k < count; ++k) {
      ops::InputSource& source = part.sources[k];
      const Index skipped = first * shapes[k].size();
      source.data =
          static_cast<const std::byte*>(source.data) + (source.is_bytes ? skipped : skipped * Index{sizeof(float)});
      if (source.lengths) source.lengths += first;
      if (source.normalisation) source.normalisation += skipped / source.run * shapes[k].channels();
    }
    return part;
  }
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
  static_assert(counted, "lockstep: give one tensor for each Input of the network");
  Inputs inputs;
  if constexpr (counted) {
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
