// Takes a tile of any rank to its Winograd points or back, one axis after another.
#pragma once

#include <utility>

#include "lockstep/cpu/convolution/line_transform.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// The most points that a tile may have. That many panels are held on the stack between axes.
inline constexpr Index max_tile_points = 384;

/// One of the three matrices on each axis.
struct TileTransform : Array<LineTransform, 3> {
  Array<Index, 3> values() const { return {{(*this)[0].values, (*this)[1].values, (*this)[2].values}}; }
  Array<Index, 3> points() const { return {{(*this)[0].points, (*this)[1].points, (*this)[2].points}}; }
  bool is_identity() const { return volume(points()) == 1; }
};

enum class Direction { to_points, from_points };

/// A transform between two particular layouts, with its loops worked out.
class TileSweep {
 public:
  /// The values lie at `value_strides` and the points `point_stride` apart, each with `panels` in a row.
  TileSweep(const TileTransform& transform, Direction way, Array<Index, 3> value_strides, Index point_stride,
            Index panels)
      : columns_(panels * panel) {
    const bool forth = way == Direction::to_points;
    const Array<Index, 3> points = transform.points(), values = transform.values();
    const auto stage_count = std::ranges::count_if(points, [](Index count) { return count > 1; });
    Array<Index, 3> extents = forth ? values : points, point_strides = dense_strides(points, point_stride);

    // An axis that is not transformed lends its loop to the panels.
    const Index spare = std::ranges::find(points, 1) - points.begin();
    Index batch = spare == 3 ? 1 : std::clamp<Index>(cached_panels / volume(points), 1, panels);
    while (panels % batch != 0) --batch;
    columns_at_once_ = batch * panel;
    Array<Index, 3> between = dense_strides(points, columns_at_once_);
    if (spare < 3) {
      extents[spare] = batch;
      value_strides[spare] = point_strides[spare] = between[spare] = panel;
    }

    for (int i = 0; i < 3; ++i) {
      const int axis = forth ? 2 - i : i;  // The values are met along their contiguous axis.
      if (points[axis] == 1) continue;
      const auto& source = count_ > 0 ? between : forth ? value_strides : point_strides;
      const auto& target = count_ + 1 < stage_count ? between : forth ? point_strides : value_strides;
      const auto loop = [&](int a) { return Lines::Axis{extents[a], source[a], target[a]}; };
      Lines lines{loop(axis), loop(axis == 0 ? 1 : 0), loop(axis == 2 ? 1 : 2)};
      // Neighbouring panels make the best inner loop, unless they are too few to pay for it.
      const bool outer_is_panels = batch > 2 && spare == (axis == 0 ? 1 : 0);
      if (lines.inner.count == 1 || outer_is_panels) std::swap(lines.inner, lines.outer);
      stages_[count_++] = {forth ? transform[axis].to_points : transform[axis].from_points, lines};
      extents[axis] = forth ? points[axis] : values[axis];
    }
  }

  void operator()(const float* source, float* target) const {
    alignas(64) float between[max_tile_points * panel];
    for (Index column = 0; column < columns_; column += columns_at_once_) {
      for (int i = 0; i < count_; ++i) {
        stages_[i].kernel(i == 0 ? source + column : between, i + 1 == count_ ? target + column : between,
                          stages_[i].lines);
      }
    }
  }

 private:
  /// Half of a level-1 cache.
  static constexpr Index cached_panels = std::min(4096 / panel, max_tile_points);

  struct Stage {
    LineKernel kernel;
    Lines lines;
  };

  Array<Stage, 3> stages_{};
  int count_ = 0;
  Index columns_;
  Index columns_at_once_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
