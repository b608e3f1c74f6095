// The small passes of a block whose convolution writes the output itself, or which ends by adding a shortcut.
#pragma once

#include "lockstep/ops/epilogue.hpp"

namespace lockstep::ops {

/// Folds one channel's bias and norm into output = raw * slope + offset.
struct FoldNorm {
  Epilogue<OneLane<float>, float, true> epilogue;

  constexpr void operator()(Index channel) const {
    const auto c = epilogue.prepare(static_cast<int>(channel));
    epilogue.slope[channel] = c.scale;
    epilogue.offset[channel] = (c.bias - c.mean) * c.scale + c.shift;
  }
};

/// Takes one register of a gradient back through a ReLU, in place.
template <class Lanes>
struct RectifyGradient {
  const float* output;
  float* gradient;
  Index size;

  constexpr void operator()(Index item) const {
    const Index first = item * Lanes::width;
    const int count = lanes_at<Lanes>(first, size);
    constexpr Activation relu{Activation::Kind::relu};
    Lanes::store(gradient + first,
                 relu.backward(Lanes::load(output + first, count), Lanes::load(gradient + first, count)), count);
  }
};

/// Sums a gradient over its positions, for a back end's `reduce`.
template <class LaneType>
struct BiasGradient {
  using Lanes = LaneType;
  const float* gradient;
  float* totals;
  int channels;

  static constexpr int prepare(int first) { return first; }
  constexpr const float* locate(int position) const { return gradient + Index{position} * channels; }
  constexpr void operator()(int first, const float* row, auto& sums) const {
    sums.first += Lanes::load(row + first, channels - first);
  }

  static constexpr bool wants_sums() { return true; }
  constexpr void finish(int channel, double total, double /*unused*/) const {
    totals[channel] = static_cast<float>(total);
  }
};

}  // namespace lockstep::ops
