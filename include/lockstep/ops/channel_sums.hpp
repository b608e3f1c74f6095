// Two sums over many positions for each channel, taken in runs that do not depend on the number of threads.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

/// The first `size()` reals of an operation's saved memory, as [set][run][sum][channel]. A set is a range of positions.
template <class Context>
struct ChannelSums {
  using Lanes = typename Context::Lanes;
  using Value = typename Context::Value;
  static constexpr int run_length = 64, together = 8;

  const Context& c;
  Index sets, positions;  // in each set
  Index registers = c.output_shape.channels(), runs = ceil_div(positions, run_length);

  constexpr Index size() const { return sets * runs * 2 * registers * Lanes::width; }
  constexpr Sweep sweep() const { return {.groups = sets * runs, .lanes = c.lanes(registers)}; }

  /// One item of `sweep()`. For a few positions at a time, calls `visit(register, first position, end)`.
  constexpr void walk(Index group, int lane, auto visit) const {
    const Index end = std::min(start(group) + run_length, (group / runs + 1) * positions);
    for (Index first = start(group); first < end; first += together) {
      for (Index k = lane; k < c.lane_end(lane, registers); ++k) visit(k, first, std::min(first + together, end));
    }
  }

  /// The same, with `add(sums, register, position)` for each element.
  constexpr void take(Index group, int lane, auto add) const {
    walk(group, lane, [&, origin = start(group)](Index k, Index first, Index end) {
      Sums<Value> sums;
      if (first > origin) sums = Sums<Value>{c.load(at(group, 0), k), c.load(at(group, 1), k)};
      for (Index position = first; position < end; ++position) add(sums, k, position);
      c.store(at(group, 0), k, sums.first);
      c.store(at(group, 1), k, sums.second);
    });
  }

  /// Sum 0 or 1 of one channel, over the sets from `begin` to `end`.
  constexpr double total(int which, Index channel, Index begin, Index end) const {
    double result = 0;
    for (Index group = begin * runs; group < end * runs; ++group) result += at(group, which)[channel];
    return result;
  }

 private:
  constexpr Index start(Index group) const { return group / runs * positions + group % runs * run_length; }
  constexpr auto* at(Index group, int which) const { return c.saved + (2 * group + which) * registers * Lanes::width; }
};

}  // namespace lockstep::ops
