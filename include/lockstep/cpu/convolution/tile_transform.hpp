// Takes a tile of any rank to its Winograd points or back, one axis after another.
#pragma once

#include "lockstep/cpu/convolution/line_transform.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class TileTransform {
 public:
  /// The most points that a tile may have. That many panels are held on the stack, between axes.
  static constexpr Index max_tile_points = 384;

  TileTransform() = default;
  explicit TileTransform(const Array<LineTransform, 3>& lines) : lines_(lines) {
    for (int axis = 0; axis < 3; ++axis) {
      values_[axis] = lines[axis].values;
      points_[axis] = lines[axis].points;
      if (points_[axis] > 1 || (axis == 2 && stages_ == 0)) axes_[stages_++] = axis;
    }
    repeats_at_once_ = std::max<Index>(1, cached_panels / volume(points_));
  }

  const Array<Index, 3>& values() const { return values_; }
  const Array<Index, 3>& points() const { return points_; }
  bool is_identity() const { return volume(points_) == 1; }

  /// Transforms `repeats` panels of each element. Lines that lie wholly in the padding are skipped.
  void apply(Direction way, Box<const float> source, Box<float> target, Index repeats) const {
    alignas(64) float buffer[max_tile_points * panel];
    const Box<float> whole = dense_box(buffer, points_, panel, volume(points_) * panel);
    for (; repeats > 0; repeats -= repeats_at_once_) {
      Box<const float> from = source;
      for (int stage = 0; stage < stages_; ++stage) {
        const int axis = axes_[stage];
        Box<float> to = target;
        if (stage + 1 < stages_) {
          to = whole;
          to.present = from.present;
          to.present[axis] = target.present[axis];
          for (int a = 0; a < 3; ++a) to.first += to.present[a].begin * to.strides[a];
        }
        const LineKernel kernel = way == Direction::to_points ? lines_[axis].to_points : lines_[axis].from_points;
        kernel(from, to, axis, std::min(repeats, repeats_at_once_));
        from = to;
      }
      source.first += repeats_at_once_ * source.repeat_stride;
      target.first += repeats_at_once_ * target.repeat_stride;
    }
  }

  /// An estimate for one panel, in cycles. Both directions cost about the same.
  double cycles() const {
    double total = 0;
    Array<Index, 3> extents = values_;
    for (int stage = 0; stage < stages_; ++stage) {
      const LineTransform& line = lines_[axes_[stage]];
      const Index count = volume(extents) / line.values;
      total += static_cast<double>(count) * (3 + 0.2 * line.points * (line.points + line.values));
      extents[axes_[stage]] = line.points;
    }
    return total;
  }

 private:
  /// How many panels of the buffer to use at once, if a tile leaves the choice: half of a level-1 cache.
  static constexpr Index cached_panels = 4096 / panel;

  Array<LineTransform, 3> lines_{};
  Array<Index, 3> values_{};
  Array<Index, 3> points_{};
  Array<int, 3> axes_{};
  int stages_ = 0;
  Index repeats_at_once_ = 1;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
