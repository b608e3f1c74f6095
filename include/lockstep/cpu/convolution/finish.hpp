// What a pass can do to each result while it is still in the cache.
#pragma once

#include <limits>

#include "lockstep/cpu/convolution/block.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// y = max(y * scale + shift + addend, floor): a bias, a batch norm with known statistics, a shortcut and a ReLU.
struct Finish {
  const float* scale = nullptr;   ///< For each channel, or null to do nothing.
  const float* shift = nullptr;   ///< For each channel.
  const float* addend = nullptr;  ///< Laid out as the result, or null.
  float floor = -std::numeric_limits<float>::infinity();

  explicit operator bool() const { return scale != nullptr; }

  /// For the part of the result that starts at this channel.
  Finish from(Index channel) const {
    return scale ? Finish{scale + channel, shift + channel, addend ? addend + channel : nullptr, floor} : *this;
  }

  /// Finishes some channels of one position. The first of them lies at `offset`. NaN passes through.
  [[gnu::always_inline]] void apply(float* result, Index offset, Range channels) const {
    const auto finish = [&](Index i, Index lanes) {
      Vector y = multiply_add(Vector::load(result + offset + i, lanes), Vector::load(scale + channels.begin + i, lanes),
                              Vector::load(shift + channels.begin + i, lanes));
      if (addend) y += Vector::load(addend + offset + i, lanes);
      select(y < floor, floor, y).store(result + offset + i, lanes);
    };
    Index i = 0;
    for (; i + Vector::width <= channels.size(); i += Vector::width) finish(i, Vector::width);
    if (i < channels.size()) finish(i, channels.size() - i);
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
