// The temporal shift module (Lin and others, 2019), which mixes frames without any weights or arithmetic.
#pragma once

#include "lockstep/layers/functions.hpp"

namespace lockstep {

/// On [frames]...[channels], each frame takes the first 1 / `Parts` of its channels from the next frame, and as many
/// again from the one before. Zeros lie beyond the clip's ends.
template <int Parts = 8>
struct TemporalShift {
  static_assert(Parts > 2, "lockstep: TemporalShift moves two parts of the channels, and must keep at least one");

  static constexpr auto forward(auto x) {
    const auto part = x.extent(-1) / Parts;
    const auto from_next = slice<0, 1, ToEnd>(pad<0, 0, 1>(slice<-1>(x, 0, part)));
    const auto from_previous = slice<0, 0, -1>(pad<0, 1, 0>(slice<-1>(x, part, 2 * part)));
    return concat<-1>(from_next, from_previous, slice<-1>(x, 2 * part, ToEnd));
  }
};

}  // namespace lockstep
