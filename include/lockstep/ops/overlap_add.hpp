// The second half of a transposed convolution. A dense layer has given each position a whole window of outputs, as
// [tap][channel]; this lays the windows down a stride apart, and adds them up with the bias.
#pragma once

#include "lockstep/ops/channel_sums.hpp"
#include "lockstep/ops/window_options.hpp"

namespace lockstep::ops {

struct OverlapAdd {
  static constexpr std::string_view name = "OverlapAdd";
  static constexpr bool vectorised_on_cpu = true;
  static constexpr bool linear = true;

  WindowOptions options{};
  Dims extra{0};  ///< positions added at the end of each axis
  Index channels = 1;
  bool has_bias = true;
  Initializer initializer{};
  Window window{};  ///< of the convolution that goes the other way

  constexpr Dims declare(Declaration& declaration) {
    const Dims shape = options.fit_transposed(declaration, window, extra);
    if (has_bias) declaration.add({"bias", {channels}, Role::bias, initializer.for_bias(), window.taps() * channels});
    return shape.with_channels(channels);
  }

  constexpr Index saved_size(const auto& c) const { return sums(c).size(); }

  struct Add {};
  struct Spread {};
  struct SumGradients {};

  template <class Context>
  void forward(const Context& c, auto run) const {
    run(Add{}, {.groups = c.rows * c.output_shape.positions(), .lanes = spans(c)});
  }
  void backward(const auto& c, auto run) const {
    if (c.results.input_gradients[0]) run(Spread{}, {.groups = c.rows * window.outputs(), .lanes = spans(c)});
    if (c.results.variable_gradients[0]) run(SumGradients{}, sums(c).sweep());
  }

  template <class Context, class Value = typename Context::Value>
  constexpr void step(const Context& c, Add /*stage*/, Index position, int /*step*/, int lane) const {
    const Index registers = c.output_shape.channels(), first = Index{lane} * span<Context>;
    const Index count = std::min(Index{span<Context>}, registers - first);
    Array<Value, span<Context>> totals;
    for (Index k = 0; k < count; ++k) totals[k] = has_bias ? c.load(c.variables[0], first + k) : Value(0.0F);
    window.for_each_reader(position, [&](int tap, Index reader) {
      for (Index k = 0; k < count; ++k)
        totals[k] += c.inputs[0][(reader * window.taps() + tap) * registers + first + k];
    });
    for (Index k = 0; k < count; ++k) c.store(c.results.output, position * registers + first + k, totals[k]);
  }

  template <class Context, class Value = typename Context::Value>
  constexpr void step(const Context& c, Spread /*stage*/, Index position, int /*step*/, int lane) const {
    const Index registers = c.output_shape.channels(), first = Index{lane} * span<Context>;
    const Index end = std::min(first + span<Context>, registers);
    const auto put = [&](Index tap, auto value) {
      const Index start = (position * window.taps() + tap) * registers;
      for (Index k = first; k < end; ++k) c.store(c.results.input_gradients[0], start + k, value(k));
    };
    Index next = 0;
    const auto zero_until = [&](Index tap) {
      for (; next < tap; ++next) put(next, [](Index /*k*/) { return Value(0.0F); });
    };
    window.for_each_source(position, [&](int tap, Index source) {
      zero_until(tap);
      put(next++, [&](Index k) { return c.output_gradient[source * registers + k]; });
    });
    zero_until(window.taps());
  }

  constexpr void step(const auto& c, SumGradients /*stage*/, Index run, int /*step*/, int lane) const {
    sums(c).take(run, lane, [&](auto& totals, Index k, Index position) {
      totals.first += c.output_gradient[position * c.output_shape.channels() + k];
    });
  }
  constexpr double variable_gradient(const auto& c, int /*variable*/, Index channel) const {
    return sums(c).total(0, channel, 0, 1);
  }

 private:
  /// The registers that share one walk of the window.
  template <class Context>
  static constexpr int span = Context::HostLanes::width > 1 ? 32 : 1;

  template <class Context>
  static constexpr int spans(const Context& c) {
    return static_cast<int>(ceil_div(c.output_shape.channels(), span<Context>));
  }
  template <class Context>
  static constexpr ChannelSums<Context> sums(const Context& c) {
    return {c, 1, c.rows * c.output_shape.positions()};
  }
};

}  // namespace lockstep::ops
