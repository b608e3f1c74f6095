// What a pass can do to each result while it is still in the cache.
#pragma once

#include "lockstep/cpu/convolution/block.hpp"
#include "lockstep/ops/activation.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// The same channels of `count` positions of a tensor. The first of them lies at `offset`, and positions `stride`
/// apart.
struct Patch {
  Index offset, stride, count;
  Range channels;
};

/// y = activation(y * scale + shift + addend): a bias, a batch norm with known statistics, a shortcut and an
/// activation.
struct Finish {
  const float* scale = nullptr;   ///< For each channel, or null to do nothing.
  const float* shift = nullptr;   ///< For each channel.
  const float* addend = nullptr;  ///< Laid out as the result, or null.
  ops::Activation activation{};

  static constexpr Index positions_together = 8;

  explicit operator bool() const { return scale != nullptr; }

  /// For the part of the result that starts at this channel.
  Finish from(Index channel) const {
    return scale ? Finish{scale + channel, shift + channel, addend ? addend + channel : nullptr, activation} : *this;
  }

  /// Finishes some channels of several positions, where they lie. NaN passes through.
  void apply(float* result, const Patch& patch) const { apply(result + patch.offset, patch.stride, result, patch); }

  /// The same for results that lie in a buffer, `pitch` apart. Without a `scale`, it copies them and adds the `addend`.
  [[gnu::noinline, gnu::flatten]] void apply(const float* from, Index pitch, float* result, const Patch& patch) const {
    using Kind = ops::Activation::Kind;
    activation.specialise<Kind::identity, Kind::relu, Kind::hard_swish, Kind::silu, Kind::gelu>(
        [&, own = *this](ops::Activation known) {
          const Index offset = patch.offset, stride = patch.stride, count = patch.count;
          const Range channels = patch.channels;
          // One register of channels goes through a few positions at a time, so that its constants stay in registers.
          const auto finish = [&](Range positions, Index i, Index lanes) {
            const Vector factor = own.scale ? Vector::load(own.scale + channels.begin + i, lanes) : 1.0F;
            const Vector term = own.scale ? Vector::load(own.shift + channels.begin + i, lanes) : 0.0F;
            for (Index position = positions.begin; position < positions.end; ++position) {
              const Index place = offset + position * stride + i;
              Vector y = multiply_add(Vector::load(from + position * pitch + i, lanes), factor, term);
              if (own.addend) y += Vector::load(own.addend + place, lanes);
              known.forward(y).store(result + place, lanes);
            }
          };
          for (Index first = 0; first < count; first += positions_together) {
            const Range positions{first, std::min(count, first + positions_together)};
            Index i = 0;
            for (; i + Vector::width <= channels.size(); i += Vector::width) finish(positions, i, Vector::width);
            if (i < channels.size()) finish(positions, i, channels.size() - i);
          }
        });
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
