// How a network's pixels are centred and scaled.
#pragma once

#include <array>
#include <cmath>

#include "lockstep/core/error.hpp"

namespace lockstep {

/// Pixels from 0 to 1 become `(pixel - mean) / deviation`.
struct Normalisation {
  std::array<float, 3> mean{0.45F, 0.45F, 0.45F};
  std::array<float, 3> deviation{0.225F, 0.225F, 0.225F};
  /// Use each frame's or image's own mean and deviation, taken over its three channels together.
  bool per_frame = false;

  /// Throws if a value makes no sense.
  void check() const {
    for (const float value : mean) {
      if (!(std::abs(value) <= 1)) throw Error("normalisation: a mean must be from -1 to 1, not {}", value);
    }
    for (const float value : deviation) {
      if (!(value > 0)) throw Error("normalisation: a deviation must be above 0, not {}", value);
    }
  }

  bool operator==(const Normalisation&) const = default;
};

}  // namespace lockstep
