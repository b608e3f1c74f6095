// The largest inputs that are read. Each is checked before memory is allocated for it.
#pragma once

#include "lockstep/core/shape.hpp"

namespace lockstep::limits {

/// Of one picture, as stored, as displayed and as resized: 8192 x 8192.
inline constexpr Index pixels = Index{1} << 26;
/// Of one video: 46 hours at 60 a second.
inline constexpr Index frames = 10'000'000;
/// Of one line of a list or manifest.
inline constexpr Index line_bytes = 65'536;
/// Of one list, manifest or image file.
inline constexpr Index file_bytes = Index{1} << 29;

}  // namespace lockstep::limits
