// What a pass can do to each result while it is still in the cache.
#pragma once

#include <limits>

#include "lockstep/cpu/convolution/block.hpp"
#include "lockstep/ops/activation.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// y = activation(y * scale + shift + addend): a bias, a batch norm with known statistics, a shortcut and an
/// activation.
struct Finish {
  const float* scale = nullptr;   ///< For each channel, or null to do nothing.
  const float* shift = nullptr;   ///< For each channel.
  const float* addend = nullptr;  ///< Laid out as the result, or null.
  ops::Activation activation{};

  explicit operator bool() const { return scale != nullptr; }

  /// For the part of the result that starts at this channel.
  Finish from(Index channel) const {
    return scale ? Finish{scale + channel, shift + channel, addend ? addend + channel : nullptr, activation} : *this;
  }

  /// Finishes some channels of one position. The first of them lies at `offset`. NaN passes through.
  [[gnu::always_inline]] void apply(float* result, Index offset, Range channels) const {
    if (activation.function > ops::Activation::Kind::relu) return apply_any(result, offset, channels);
    const Vector floor = activation.is_identity() ? -std::numeric_limits<float>::infinity() : 0;
    apply(result, offset, channels, [floor](Vector y) { return at_least(y, floor); });
  }

 private:
  [[gnu::noinline, gnu::flatten]] void apply_any(float* result, Index offset, Range channels) const {
    apply(result, offset, channels, [own = activation](Vector y) { return own.forward(y); });
  }

  [[gnu::always_inline]] void apply(float* result, Index offset, Range channels, auto activate) const {
    const auto finish = [&](Index i, Index lanes) {
      Vector y = multiply_add(Vector::load(result + offset + i, lanes), Vector::load(scale + channels.begin + i, lanes),
                              Vector::load(shift + channels.begin + i, lanes));
      if (addend) y += Vector::load(addend + offset + i, lanes);
      activate(y).store(result + offset + i, lanes);
    };
    Index i = 0;
    for (; i + Vector::width <= channels.size(); i += Vector::width) finish(i, Vector::width);
    if (i < channels.size()) finish(i, channels.size() - i);
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
