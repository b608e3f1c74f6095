// Brings one of the caller's batches into the network, as the back end's own element type.
#pragma once

#include <algorithm>

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

enum class Element {
  real,
  id,     ///< an `int` that only an embedding or `one_hot` reads
  label,  ///< an `int` that other operations read as a real number
};

struct Input {
  static constexpr std::string_view name = "Input";
  int slot = 0;
  Dims shape{};
  Element element = Element::real;

  constexpr Dims declare(Declaration& declaration) const {
    if (slot >= max_inputs) return shape;  // a loss's targets
    declaration.require(shape.rank() > 0, problem::wrong_number_of_axes);
    for (const Index extent : shape)
      declaration.require(extent > 0 || extent == Dynamic, problem::sizes_must_be_positive);
    declaration.require(element == Element::id || shape.channels() != Dynamic, problem::needs_static_extents);
    return shape;
  }
};

template <class Stored>
struct ReadLabels {
  const InputSource* source;
  Stored* output;

  constexpr void operator()(Index i) const {
    output[i] = static_cast<Stored>(static_cast<float>(static_cast<const int*>(source->data)[i]));
  }
};

/// Converts one register's worth of an input: floats as they are, bytes through their normalisation.
template <class Lanes, class Stored>
struct ReadInput {
  const InputSource* source;
  Stored* output;
  Index size;
  int channels;

  constexpr void operator()(Index item) const {
    const Index first = item * Lanes::width;
    const int count = lanes_at<Lanes>(first, size);
    if (!source->is_bytes) {
      Lanes::store(output + first, Lanes::load(static_cast<const float*>(source->data) + first, count), count);
      return;
    }
    const auto* bytes = static_cast<const std::uint8_t*>(source->data) + first;
    Index run = first / source->run, left = (run + 1) * source->run - first;
    auto channel = static_cast<int>(first % channels);
    alignas(64) Array<float, Lanes::width> values{};
    for (int lane = 0; lane < Lanes::width; ++lane) {
      if (lane >= count) break;
      const Affine affine = source->normalisation ? source->normalisation[run * channels + channel] : Affine{};
      values[lane] = static_cast<float>(bytes[lane]) * affine.scale + affine.shift;
      if (++channel == channels) channel = 0;
      if (--left == 0) ++run, left = source->run;
    }
    Lanes::store(output + first, Lanes::load(values.data()), count);
  }
};

}  // namespace lockstep::ops
