// 8-bit pictures as a network's input. They become real numbers on the device that runs the network.
#pragma once

#include <cstdint>
#include <span>

#include "lockstep/core/tensor.hpp"

namespace lockstep {

/// Maps a byte to `byte * scale + shift`. The default gives the range 0 to 1.
struct Affine {
  float scale = 1.0F / 255;
  float shift = 0;
};

/// A batch of 8-bit samples with their normalisation.
template <int... Extents>
struct Pixels {
  using value_type = std::uint8_t;
  using StaticShape = Shape<Extents...>;

  TensorView<const std::uint8_t, Extents...> bytes;
  /// One for each channel of each sample, or of each frame of each sample. Channels are fastest.
  std::span<const Affine> normalisation;
};

}  // namespace lockstep
