// The small passes around a convolution that writes its output itself.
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
