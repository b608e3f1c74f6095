// Changes the extent of one axis. Interpolation and adaptive pooling take their axes one after another.
#pragma once

#include "lockstep/ops/view.hpp"

namespace lockstep::ops {

struct Resample {
  static constexpr std::string_view name = "Resample";
  static constexpr bool channelwise = true, linear = true;
  enum class Kind {
    interpolate,  ///< between the two nearest inputs, as PyTorch does without `align_corners`
    average,      ///< over the inputs that an output covers, as PyTorch's adaptive pools do
    cubic,        ///< through the four nearest inputs, as PyTorch's `bicubic` does without `align_corners`
  };

  Kind form = Kind::interpolate;
  int axis = 0;  ///< any but the channels'
  Index outputs = 1, inputs = 1;

  constexpr std::string_view kind() const {
    return Array<std::string_view, 3>{{"Interpolate", "AdaptiveAvgPool", "InterpolateCubic"}}[static_cast<int>(form)];
  }

  constexpr Dims declare(Declaration& declaration) {
    Dims shape = declaration.inputs[0];
    declaration.require(axis < shape.rank() - 1, problem::wrong_number_of_axes);
    declaration.require(outputs > 0 || outputs == Dynamic, problem::sizes_must_be_positive);
    inputs = std::exchange(shape[axis], outputs);
    return shape;
  }

  struct Mix {};
  struct Spread {};
  void forward(const auto& c, auto run) const { run(Mix{}, sweep(c, outputs)); }
  void backward(const auto& c, auto run) const {
    if (c.results.input_gradients[0]) run(Spread{}, sweep(c, inputs));
  }

  constexpr void step(const auto& c, Mix /*stage*/, Index line, int /*step*/, int lane) const {
    const Index o = line % outputs;
    const Sources own = sources(o);
    combine(c, lane, c.results.output, line, c.inputs[0], line / outputs * inputs, own.first, own.end,
            [&](Index i) { return own.weight(i); });
  }

  /// The outputs that read input i lie where the inputs from i - reach to i + reach map to.
  constexpr void step(const auto& c, Spread /*stage*/, Index line, int /*step*/, int lane) const {
    const Index i = line % inputs, reach = form == Kind::cubic ? 2 : 1;
    combine(c, lane, c.results.input_gradients[0], line, c.output_gradient, line / inputs * outputs,
            std::max<Index>((2 * (i - reach) + 1) * outputs / (2 * inputs) - 1, 0),
            std::min(ceil_div((2 * (i + reach) + 1) * outputs, 2 * inputs) + 1, outputs),
            [&](Index o) { return sources(o).weight(i); });
  }

 private:
  /// The inputs that one output reads. Those past the fourth have the fourth's weight.
  struct Sources {
    Index first, end;
    Array<double, 4> weights;

    constexpr double weight(Index i) const {
      return i >= first && i < end ? weights[std::min<Index>(i - first, 3)] : 0;
    }
  };

  /// Keys's cubic convolution with a = -0.75. An input beyond an edge is the one at the edge.
  constexpr Sources cubic_sources(Index o) const {
    constexpr double a = -0.75;
    const Index unit = 2 * outputs, centre = (2 * o + 1) * inputs - outputs, below = (centre + unit) / unit - 1;
    const double fraction = static_cast<double>(centre - below * unit) / static_cast<double>(unit);
    Sources own{std::max<Index>(below - 1, 0), std::min(below + 3, inputs), {}};
    for (int tap = -1; tap <= 2; ++tap) {
      const double d = tap > 0 ? tap - fraction : fraction - tap;
      own.weights[std::clamp<Index>(below + tap, 0, inputs - 1) - own.first] +=
          d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : (((d - 5) * d + 8) * d - 4) * a;
    }
    return own;
  }

  constexpr Sources sources(Index o) const {
    if (form == Kind::cubic) return cubic_sources(o);
    if (form == Kind::average) {
      const Index first = o * inputs / outputs, end = ceil_div((o + 1) * inputs, outputs);
      const double share = 1 / static_cast<double>(end - first);
      return {first, end, {{share, share, share, share}}};
    }
    const Index unit = 2 * outputs;  // the output's centre lies at centre / unit
    const Index centre = std::clamp<Index>((2 * o + 1) * inputs - outputs, 0, unit * (inputs - 1)),
                first = centre / unit;
    const double fraction = static_cast<double>(centre - first * unit) / static_cast<double>(unit);
    return {first, std::min(first + 2, inputs), {{1 - fraction, fraction}}};
  }

  /// A line is all that lies behind one entry of the axis.
  constexpr Index line_size(const auto& c) const {
    Index size = 1;
    for (int a = axis + 1; a < c.output_shape.rank(); ++a) size *= c.output_shape[a];
    return size;
  }
  constexpr Sweep sweep(const auto& c, Index extent) const {
    return {.groups = c.rows * c.output_shape.size() / (outputs * line_size(c)) * extent,
            .lanes = c.lanes(line_size(c))};
  }

  /// Sets a line of `to` to the weighted sum of the lines `origin + k` of `from`, for k from `first` to `end`.
  template <class Context, class Value = typename Context::Value>
  constexpr void combine(const Context& c, int lane, auto* to, Index line, const auto& from, Index origin, Index first,
                         Index end, auto weight) const {
    constexpr int together = Context::HostLanes::width > 1 ? 32 : 1;
    const Index size = line_size(c);
    for (Index start = lane; start < c.lane_end(lane, size); start += together) {
      const Index count = std::min(Index{together}, size - start);
      Array<Value, together> totals;
      for (Index r = 0; r < count; ++r) totals[r] = Value(0.0F);
      for (Index k = first; k < end; ++k) {
        const auto share = static_cast<typename Context::Real>(weight(k));
        for (Index r = 0; share != 0 && r < count; ++r)
          totals[r] += from[(origin + k) * size + start + r] * Value(share);
      }
      for (Index r = 0; r < count; ++r) c.store(to, line * size + start + r, totals[r]);
    }
  }
};

}  // namespace lockstep::ops
