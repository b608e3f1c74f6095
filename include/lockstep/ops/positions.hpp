// Tables that tell a transformer where its tokens lie. They depend on extents alone, and all samples share them.
#pragma once

#include <cmath>

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

namespace detail {
constexpr Dims checked_extents(Declaration& declaration, const Dims& extents) {
  for (const Index extent : extents)
    declaration.require(extent > 0 || extent == Dynamic, problem::sizes_must_be_positive);
  return extents;
}
}  // namespace detail

/// [positions][width]. Channels 2j and 2j + 1 are the sine and cosine of position / 10000^(2j / width).
struct Sinusoids {
  static constexpr std::string_view name = "Sinusoids";
  static constexpr bool constant = true;

  Index positions = 1, width = 1;

  constexpr Dims declare(Declaration& declaration) const {
    return detail::checked_extents(declaration, {positions, width});
  }

  struct Turn {};
  void forward(const auto& /*c*/, auto run) const {
    run(Turn{}, {.groups = ceil_div(positions, stretch) * ceil_div(width, 2)});
  }

  /// Fills one pair of channels for a stretch of positions. Each position is the one before it, rotated by a fixed
  /// angle, which is much cheaper than a sine. Doubles keep the rounding far below a float's.
  template <class Context, class Real = typename Context::Real>
  constexpr void step(const Context& c, Turn /*stage*/, Index group, int /*step*/, int /*lane*/) const {
    const Index pairs = ceil_div(width, 2), channel = group % pairs * 2, first = group / pairs * stretch;
    const double angle = std::pow(10000.0, -static_cast<double>(channel) / static_cast<double>(width));
    const double turn_sine = std::sin(angle), turn_cosine = std::cos(angle), start = static_cast<double>(first) * angle;
    double sine = std::sin(start), cosine = std::cos(start);
    for (Index position = first; position < std::min(first + stretch, positions); ++position) {
      c.store(c.results.output, position * width + channel, static_cast<Real>(sine));
      if (channel + 1 < width) c.store(c.results.output, position * width + channel + 1, static_cast<Real>(cosine));
      const double next_sine = sine * turn_cosine + cosine * turn_sine;
      cosine = cosine * turn_cosine - sine * turn_sine;
      sine = next_sine;
    }
  }

 private:
  static constexpr Index stretch = 64;
};

/// [queries][keys][2 * max(queries, keys) - 1], with a 1 at the distance from each key to each query. Both span the
/// same axis, so distances count steps of the finer of the two, from 0 for the first query and the last key.
struct OneHotDistances {
  static constexpr std::string_view name = "OneHotDistances";
  static constexpr bool constant = true;

  Index queries = 1, keys = 1;

  constexpr Dims declare(Declaration& declaration) const {
    const bool known = queries != Dynamic && keys != Dynamic;
    return detail::checked_extents(declaration, {queries, keys, known ? 2 * std::max(queries, keys) - 1 : Dynamic});
  }

  constexpr float output(const auto& /*c*/, Index i) const {
    const Index steps = std::max(queries, keys), pair = i / (2 * steps - 1), query = pair / keys, key = pair % keys;
    return (query * keys + (keys - 1 - key) * queries) * steps / (queries * keys) == i % (2 * steps - 1) ? 1 : 0;
  }
};

/// [the grid's positions][the sum of its extents]: a position's coordinates, each one-hot, side by side.
struct OneHotCoordinates {
  static constexpr std::string_view name = "OneHotCoordinates";
  static constexpr bool constant = true;

  Dims grid{};

  constexpr Dims declare(Declaration& declaration) const {
    Index columns = 0;
    for (const Index extent : detail::checked_extents(declaration, grid)) columns += extent;
    return {grid.size(), grid.size() == Dynamic ? Dynamic : columns};
  }

  constexpr float output(const auto& c, Index i) const {
    Index position = i / c.output_shape[1], begin = c.output_shape[1];
    const Index column = i % c.output_shape[1];
    for (int axis = grid.rank() - 1; axis >= 0; position /= grid[axis--]) {
      begin -= grid[axis];
      if (column >= begin) return column - begin == position % grid[axis] ? 1 : 0;
    }
    return 0;
  }
};

}  // namespace lockstep::ops
