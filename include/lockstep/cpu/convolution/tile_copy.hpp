// Copies tiles between a tensor and a dense buffer, minding the padding, the folds and the tensor's end.
#pragma once

#include "lockstep/cpu/convolution/tiling.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class TileCopier {
 public:
  TileCopier() = default;
  explicit TileCopier(const Tiling& tiling) : tiling_(tiling), span_(tiling.span()) {
    for (int axis = 0; axis < 3; ++axis) {
      strides_[axis] = tiling.axes[axis].step() * tiling.position_strides()[axis];
    }
  }

  const Tiling& tiling() const { return tiling_; }

  template <class Float>
  Box<Float> box(Float* tensor, const Run& run) const {
    return {tensor + run.offset, run.present, strides_};
  }

  /// Whether reading a run in whole panels stays within the tensor.
  bool can_read_panels(const Run& run) const {
    Index end = run.offset + round_up(run.columns.size(), panel);
    for (int axis = 0; axis < 3; ++axis) end += std::max<Index>(strides_[axis], 0) * (run.present[axis].size() - 1);
    return end <= span_;
  }

  /// Copies one run of a tile, or zeros, to elements `stride` apart. Up to a vector after each is overwritten.
  void gather(const float* tensor, const Run& run, float* buffer, Index stride) const {
    const Index count = run.columns.size();
    const bool whole_vectors = can_read_panels(run);
    for_each_element(run, [&](Index element, Index offset, bool present) {
      float* target = buffer + element * stride;
      if (present && whole_vectors) {
        for (Index i = 0; i < count; i += Vector::width) Vector::load(tensor + offset + i).store(target + i);
      } else if (present) {
        std::copy_n(tensor + offset, count, target);
      } else {
        for (Index i = 0; i < count; i += Vector::width) Vector{}.store(target + i);
      }
    });
  }

  /// The reverse of `gather`, which may add to what the tensor holds. It writes the run alone.
  void scatter(const float* buffer, Index stride, const Run& run, float* tensor, bool accumulate) const {
    const Index count = run.columns.size();
    for_each_element(run, [&](Index element, Index offset, bool present) {
      for (Index i = 0; present && i < count; i += Vector::width) {
        Vector value = Vector::load(buffer + element * stride + i);
        if (accumulate) value += Vector::load(tensor + offset + i, count - i);
        value.store(tensor + offset + i, count - i);
      }
    });
  }

 private:
  void for_each_element(const Run& run, auto visit) const {
    const Index depth = tiling_.axes[0].size, height = tiling_.axes[1].size, width = tiling_.axes[2].size;
    const Range planes = run.present[0], lines = run.present[1], places = run.present[2];
    for (Index element = 0, z = 0; z < depth; ++z) {
      for (Index y = 0; y < height; ++y) {
        const bool line_present = planes.contains(z) && lines.contains(y);
        const Index line = run.offset + (z - planes.begin) * strides_[0] + (y - lines.begin) * strides_[1];
        for (Index x = 0; x < width; ++x) {
          visit(element++, line + (x - places.begin) * strides_[2], line_present && places.contains(x));
        }
      }
    }
  }

  Tiling tiling_;
  Index span_ = 0;
  Array<Index, 3> strides_{};  ///< Floats between the elements of a tile.
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
