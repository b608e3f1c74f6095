// The geometry of a sliding window, shared by convolutions and pools of every rank.
#pragma once

#include <algorithm>
#include <numeric>

#include "lockstep/core/shape.hpp"

namespace lockstep::ops {

/// One axis of a window. Output `o` reads the inputs `o * stride - before + tap * dilation`; those outside
/// [0, input) are padding.
struct Axis {
  int input = 1;
  int output = 1;
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int before = 0;

  constexpr int reach() const { return (size - 1) * dilation + 1; }
  /// The padding that the last window reads.
  constexpr int after() const { return std::max(0, (output - 1) * stride + reach() - before - input); }

  /// Taps this far apart read inputs of the same phase of the stride.
  constexpr int period() const { return stride / std::gcd(stride, dilation); }
  /// The most taps that one phase has.
  constexpr int phase_taps() const { return (size + period() - 1) / period(); }

  /// The input that output `o` reads at `tap`, or -1 in the padding.
  constexpr int source(int o, int tap) const {
    const int i = o * stride - before + tap * dilation;
    return i >= 0 && i < input ? i : -1;
  }
  /// The output that reads input `i` at `tap`, or -1 if none does.
  constexpr int reader(int i, int tap) const {
    const int start = i + before - tap * dilation;
    return start >= 0 && start % stride == 0 && start / stride < output ? start / stride : -1;
  }

  constexpr bool operator==(const Axis&) const = default;
};

/// Depth, height and width. A window of lower rank has leading axes of extent 1.
struct Window : Array<Axis, 3> {
  // Each axis is spelt out: GCC 12 loses elements of a default-initialised array that constant evaluation has changed.
  constexpr Window() : Window({}, {}, {}) {}
  constexpr Window(Axis depth, Axis height, Axis width) : Array<Axis, 3>{{depth, height, width}} {}

  constexpr Index inputs() const { return product(&Axis::input); }
  constexpr Index outputs() const { return product(&Axis::output); }
  constexpr Index taps() const { return product(&Axis::size); }

  /// Calls `visit(tap, input_position)` for each tap of an output position that is not padding.
  /// Positions count through the whole batch.
  constexpr void for_each_source(Index output_position, auto visit) const {
    walk<&Axis::output, &Axis::input, &Axis::source>(output_position, visit);
  }
  /// Calls `visit(tap, output_position)` for each output that reads an input position.
  constexpr void for_each_reader(Index input_position, auto visit) const {
    walk<&Axis::input, &Axis::output, &Axis::reader>(input_position, visit);
  }

 private:
  constexpr Index product(int Axis::*extent) const {
    return Index{(*this)[0].*extent} * ((*this)[1].*extent) * ((*this)[2].*extent);
  }

  template <auto From, auto To, auto Map>
  constexpr void walk(Index position, auto& visit) const {
    const Axis &depth = (*this)[0], &height = (*this)[1], &width = (*this)[2];
    const Index line = position / (width.*From), plane = line / (height.*From), sample = plane / (depth.*From);
    const auto x = static_cast<int>(position - line * (width.*From));
    const auto y = static_cast<int>(line - plane * (height.*From));
    const auto z = static_cast<int>(plane - sample * (depth.*From));
    for (int t = 0; t < depth.size; ++t) {
      const int d = (depth.*Map)(z, t);
      for (int r = 0; d >= 0 && r < height.size; ++r) {
        const int h = (height.*Map)(y, r);
        for (int s = 0; h >= 0 && s < width.size; ++s) {
          const int w = (width.*Map)(x, s);
          if (w < 0) continue;
          visit((t * height.size + r) * width.size + s,
                ((sample * (depth.*To) + d) * (height.*To) + h) * (width.*To) + w);
        }
      }
    }
  }
};

/// The three computations that training asks of a convolution.
enum class Pass { forward, input_gradient, weight_gradient };

/// The sizes of a cross-correlation. A dense layer is one whose window is a single position.
/// Layouts: input [batch][D][H][W][input_channels], output likewise, and
/// weights [output_channels][T][R][S][input_channels / groups].
struct ConvolutionSizes {
  Window window{};
  Index batch = 1;
  Index input_channels = 1;
  Index output_channels = 1;
  Index groups = 1;

  constexpr Index input_size() const { return batch * window.inputs() * input_channels; }
  constexpr Index output_size() const { return batch * window.outputs() * output_channels; }
  constexpr Index weight_size() const { return output_channels * window.taps() * (input_channels / groups); }

  /// Whether this is one matrix product over all positions.
  constexpr bool is_matrix_product() const {
    for (const Axis& axis : window) {
      if (axis.size != 1 || axis.stride != 1 || axis.before != 0 || axis.input != axis.output) return false;
    }
    return groups == 1;
  }
};

}  // namespace lockstep::ops
