// Gives a convolution with few output channels enough of them to fill a tensor-core tile.
//
// `copies` neighbouring outputs along the width become one output with `copies` times the channels, which is the same
// memory. Its filter is `copies - 1` taps wider, and holds each copy of the weights one tap further along.
#pragma once

#include "lockstep/cuda/pack.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cuda {

struct Widening {
  ops::ConvolutionSizes narrow, wide;
  int copies = 1;

  explicit Widening(const ops::ConvolutionSizes& sizes) : narrow(sizes), wide(sizes) {
    constexpr Index tile_channels = 64;
    const ops::Axis& axis = sizes.window[2];
    if (sizes.groups > 1 || axis.stride > 1 || axis.dilation > 1) return;
    if (2 * sizes.output_channels > tile_channels || axis.output % 2 != 0) return;
    copies = 2;  // more are no faster
    wide.output_channels *= copies;
    wide.window[2] = ops::Axis{axis.input, axis.output / copies, axis.size + copies - 1, copies, 1, axis.before};
  }

  /// The filters' lines along the width.
  constexpr Index lines() const { return narrow.output_channels * narrow.window[0].size * narrow.window[1].size; }
};

/// Writes eight of the wide weights.
template <class T>
struct Spread {
  Widening w;
  const T* from;
  T* to;

  constexpr void operator()(Index item) const {
    const Index channels = w.narrow.input_channels, i = item * Pack::width, place = i / channels;
    const Index line = place / w.wide.window[2].size, tap = place % w.wide.window[2].size - line / w.lines();
    const Index size = w.narrow.window[2].size, source = (line % w.lines() * size + tap) * channels + i % channels;
    PackLanes::store(to + i, tap >= 0 && tap < size ? PackLanes::load(from + source) : Pack(0.0F));
  }
};

/// Adds up the copies of eight weights' gradients.
template <class T>
struct Collect {
  Widening w;
  const T* from;
  float* to;

  constexpr void operator()(Index item) const {
    const Index i = item * Pack::width, line_size = w.narrow.window[2].size * w.narrow.input_channels;
    const Index wide_line_size = w.wide.window[2].size * w.narrow.input_channels;
    const T* first = from + i / line_size * wide_line_size + i % line_size;
    Pack total(0.0F);
    for (int copy = 0; copy < w.copies; ++copy) {
      total += PackLanes::load(first + copy * (w.lines() * wide_line_size + w.narrow.input_channels));
    }
    PackLanes::store(to + i, total);
  }
};

}  // namespace lockstep::cuda
