// A value near the mean, which a variance can be summed about in one pass.
#pragma once

#include "lockstep/ops/lanes.hpp"

namespace lockstep::ops {

/// The median of `value(position)` at three of `count` positions. Sums of squares about a value that lies far from the
/// mean would cancel, and no single outlier can be this median. The fractions are odd so that the three do not fall on
/// the same pixel of different frames.
constexpr auto pivot(Index count, auto value) {
  const auto a = value(count * 149 / 1021), b = value(count * 541 / 1021), c = value(count * 877 / 1021);
  const auto low = select(a < b, a, b), high = select(a < b, b, a);
  return select(c < low, low, select(high < c, high, c));
}

}  // namespace lockstep::ops
