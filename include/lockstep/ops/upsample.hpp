// Nearest-neighbour upsampling.
#pragma once

#include "lockstep/core/divisor.hpp"
#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

/// Repeats each position a whole number of times along each axis.
struct Upsample {
  static constexpr std::string_view name = "Upsample";
  static constexpr bool channelwise = true;
  static constexpr bool linear = true;

  Dims factors{};
  // Depth, height and width; a lower rank has leading axes of extent 1.
  Array<int, 3> extent{{1, 1, 1}};
  Array<int, 3> factor{{1, 1, 1}};
  Array<Divisor, 3> by_input{}, by_output{}, by_factor{};

  constexpr Dims declare(Declaration& declaration) {
    Dims shape = declaration.inputs[0];
    declaration.require(shape.rank() == factors.rank() + 1, problem::wrong_number_of_axes);
    for (int axis = 0, a = 3 - factors.rank(); axis < factors.rank(); ++axis, ++a) {
      if (!declaration.require(factors[axis] > 0, problem::sizes_must_be_positive) || shape[axis] == Dynamic) continue;
      extent[a] = static_cast<int>(shape[axis]);
      factor[a] = static_cast<int>(factors[axis]);
      by_input[a] = Divisor(extent[a]);
      by_output[a] = Divisor(extent[a] * factor[a]);
      by_factor[a] = Divisor(factor[a]);
      shape[axis] *= factor[a];
    }
    return shape;
  }

  constexpr auto output(const auto& c, Index i) const {
    const Index channels = c.output_shape.channels(), position = i / channels;
    auto row = static_cast<int>(position);
    const int x = by_output[2].peel(row), y = by_output[1].peel(row), z = by_output[0].peel(row);
    const Index source = ((row * extent[0] + by_factor[0].divide(z)) * extent[1] + by_factor[1].divide(y)) * extent[2] +
                         by_factor[2].divide(x);
    return c.inputs[0][i + (source - position) * channels];
  }

  template <class Context>
  constexpr auto input_gradient(const Context& c, int /*input*/, Index i) const {
    const Index channels = c.output_shape.channels(), position = i / channels;
    auto plane = static_cast<int>(position);
    const int x = by_input[2].peel(plane), y = by_input[1].peel(plane);
    typename Context::Value total(0.0F);
    for (int t = 0; t < factor[0]; ++t) {
      for (int r = 0; r < factor[1]; ++r) {
        const int line = ((plane * factor[0] + t) * extent[1] + y) * factor[1] + r;
        const Index first = (Index{line} * extent[2] + x) * factor[2];
        for (int s = 0; s < factor[2]; ++s) total += c.output_gradient[i + (first + s - position) * channels];
      }
    }
    return total;
  }
};

}  // namespace lockstep::ops
