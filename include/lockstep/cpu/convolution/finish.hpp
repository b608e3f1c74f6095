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
    const auto run = [&, own = from_channel(patch.channels.begin), p = patch](ops::Activation known) {
      const auto finish = [&](Index position, Index i, Index lanes) {
        const Index place = p.offset + position * p.stride + i;
        Vector y = Vector::load(from + position * pitch + i, lanes);
        if (own.scale) y = multiply_add(y, Vector::load(own.scale + i, lanes), Vector::load(own.shift + i, lanes));
        if (own.addend) y += Vector::load(own.addend + place, lanes);
        known.forward(y).store(result + place, lanes);
      };
      const Index rest = p.channels.size() % Vector::width, whole = p.channels.size() - rest;
      for (Index position = 0; position < p.count; ++position) {
        for (Index i = 0; i < whole; i += Vector::width) finish(position, i, Vector::width);
      }
      for (Index position = 0; rest > 0 && position < p.count; ++position) finish(position, whole, rest);
    };
    activation.specialise<Kind::identity, Kind::relu, Kind::hard_swish, Kind::silu, Kind::gelu>(run);
  }

 private:
  /// Moves the tables on, and not the addend.
  Finish from_channel(Index channel) const {
    return scale ? Finish{scale + channel, shift + channel, addend, activation} : *this;
  }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
