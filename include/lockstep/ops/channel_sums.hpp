// Two sums over many positions for each channel, taken in runs that do not depend on the number of threads.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

/// The first `size()` reals of an operation's saved memory, as [set][run][sum][channel]. A set is a range of positions.
template <class Context>
struct ChannelSums {
  using Lanes = typename Context::Lanes;
  using Value = typename Context::Value;
  static constexpr int run_length = 64;

  const Context& c;
  Index sets, positions;  // in each set
  Index registers = c.output_shape.channels(), runs = ceil_div(positions, run_length);

  constexpr Index size() const { return sets * runs * 2 * registers * Lanes::width; }
  constexpr Sweep sweep() const { return {.groups = sets * runs, .lanes = static_cast<int>(registers)}; }

  /// One item of `sweep()`. Calls `add(sums, position, element)` for each position of the run.
  constexpr void take(Index group, int lane, auto add) const {
    const Index set = group / runs, first = set * positions + group % runs * run_length;
    const Index end = std::min(first + run_length, (set + 1) * positions);
    Sums<Value> sums;
    for (Index position = first; position < end; ++position) add(sums, position, position * registers + lane);
    Lanes::store(at(group, 0) + Index{lane} * Lanes::width, sums.first);
    Lanes::store(at(group, 1) + Index{lane} * Lanes::width, sums.second);
  }

  /// Sum 0 or 1 of one channel, over the sets from `begin` to `end`.
  constexpr double total(int which, Index channel, Index begin, Index end) const {
    double result = 0;
    for (Index group = begin * runs; group < end * runs; ++group) result += at(group, which)[channel];
    return result;
  }

 private:
  constexpr auto* at(Index group, int which) const { return c.saved + (2 * group + which) * registers * Lanes::width; }
};

}  // namespace lockstep::ops
