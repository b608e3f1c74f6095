// Maxima and averages over windows, and the average over all positions.
#pragma once

#include "lockstep/ops/window_options.hpp"

namespace lockstep::ops {

struct Pool {
  WindowOptions options{};
  Window window{};

  constexpr Dims declare(Declaration& declaration) {
    if (options.padding == Padding::unnamed) {
      const bool tiles = std::equal(options.size.begin(), options.size.end(), options.stride.begin()) ||
                         (options.stride.rank() == 1 && std::all_of(options.size.begin(), options.size.end(),
                                                                    [&](Index n) { return n == options.stride[0]; }));
      declaration.require(tiles, problem::must_name_same_valid_or_pad);
      options.padding = Padding::round_up;
    }
    declaration.require(options.dilation == Dims{1}, problem::option_does_not_apply);
    const Dims shape = options.fit(declaration, window);
    for (const Axis& axis : window) {
      declaration.require(2 * axis.before <= axis.size, problem::padding_exceeds_half_the_window);
    }
    return shape;
  }
};

struct MaxPool : Pool {
  static constexpr std::string_view name = "MaxPool";

  constexpr auto output(const auto& c, Index i) const { return c.inputs[0][winner(c, i)]; }

  template <class Context>
  constexpr auto input_gradient(const Context& c, int /*input*/, Index i) const {
    const Index channels = c.output_shape.channels();
    typename Context::Value total = 0;
    window.for_each_reader(i / channels, [&](int /*tap*/, Index reader) {
      const Index o = reader * channels + i % channels;
      if (winner(c, o) == i) total += c.output_gradient[o];
    });
    return total;
  }

 private:
  constexpr Index winner(const auto& c, Index o) const {
    const Index channels = c.output_shape.channels();
    Index best = -1;
    window.for_each_source(o / channels, [&](int /*tap*/, Index source) {
      const Index i = source * channels + o % channels;
      if (best < 0 || beats(c.inputs[0][i], c.inputs[0][best])) best = i;
    });
    return best;
  }
};

/// Padding counts in the average only if it is given by `Pad`, as in PyTorch; `Same` follows TensorFlow.
struct AveragePool : Pool {
  static constexpr std::string_view name = "AveragePool";
  static constexpr bool channelwise = true;
  static constexpr bool linear = true;

  constexpr bool counts_padding() const { return options.padding == Padding::given; }

  template <class Context>
  constexpr auto output(const Context& c, Index i) const {
    const Index channels = c.output_shape.channels();
    LongSum<typename Context::Value> all;
    window.for_each_source(i / channels,
                           [&](int /*tap*/, Index source) { all.add(c.inputs[0][source * channels + i % channels]); });
    return all.total / count<typename Context::Real>(i / channels);
  }

  template <class Context>
  constexpr auto input_gradient(const Context& c, int /*input*/, Index i) const {
    const Index channels = c.output_shape.channels();
    typename Context::Value total(0.0F);
    window.for_each_reader(i / channels, [&](int /*tap*/, Index reader) {
      total += c.output_gradient[reader * channels + i % channels] / count<typename Context::Real>(reader);
    });
    return total;
  }

 private:
  template <class Real>
  constexpr Real count(Index position) const {
    if (counts_padding()) return static_cast<Real>(window.taps());
    int sources = 0;
    window.for_each_source(position, [&](int /*tap*/, Index /*source*/) { ++sources; });
    return static_cast<Real>(sources);
  }
};

struct GlobalAverage {
  static constexpr std::string_view name = "GlobalAverage";
  static constexpr bool channelwise = true;
  static constexpr bool linear = true;

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(declaration.inputs[0].rank() > 1, problem::wrong_number_of_axes);
    return {declaration.inputs[0].channels()};
  }

  template <class Context>
  constexpr auto output(const Context& c, Index i) const {
    const Index channels = c.output_shape.channels(), positions = c.input_shapes[0].positions();
    const Index first = i / channels * positions * channels + i % channels;
    LongSum<typename Context::Value> all;
    for (Index p = 0; p < positions; ++p) all.add(c.inputs[0][first + p * channels]);
    return all.total / static_cast<typename Context::Real>(positions);
  }

  template <class Context>
  constexpr auto input_gradient(const Context& c, int /*input*/, Index i) const {
    const Index channels = c.output_shape.channels(), positions = c.input_shapes[0].positions();
    return c.output_gradient[i / (positions * channels) * channels + i % channels] /
           static_cast<typename Context::Real>(positions);
  }
};

}  // namespace lockstep::ops
