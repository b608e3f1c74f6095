// Copies tiles between a tensor and a dense buffer, minding the padding and the tensor's end.
#pragma once

#include <vector>

#include "lockstep/cpu/convolution/finish.hpp"
#include "lockstep/cpu/convolution/tiling.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class TileCopier {
 public:
  explicit TileCopier(const Tiling& tiling) : span_(tiling.span()), line_length_(tiling.axes[2].size) {
    for (int axis = 0; axis < 3; ++axis) strides_[axis] = tiling.axes[axis].step() * tiling.position_strides()[axis];
    for (Index z = 0; z < tiling.axes[0].size; ++z) {
      for (Index y = 0; y < tiling.axes[1].size; ++y) {
        for (Index x = 0; x < tiling.axes[2].size; ++x) {
          elements_.push_back(
              {z * strides_[0] + y * strides_[1] + x * strides_[2], element_bits(1U << z, 1U << y, 1U << x)});
          farthest_ = std::max(farthest_, elements_.back().offset);
        }
      }
    }
  }

  /// The floats between the elements of a tile, in the tensor.
  const Array<Index, 3>& strides() const { return strides_; }

  /// Whether a span can be read where it lies, in whole panels.
  bool is_readable(const ColumnSpan& span) const {
    return span.absent == 0 && span.offset + farthest_ + round_up(span.columns.size(), panel) <= span_;
  }

  /// Copies a span, with zeros for its padding, to elements `stride` apart. It overwrites whole panels.
  void gather(const float* tensor, const ColumnSpan& span, float* buffer, Index stride) const {
    const Index count = span.columns.size(), start = span.offset, last_safe = span_ - round_up(count, panel);
    for (const Element& element : elements_) {
      const Index offset = start + element.offset;
      if ((element.bits & span.absent) != 0) {
        for_each_vector(count, [&](Index i) { Vector{}.store(buffer + i); });
      } else if (offset <= last_safe) [[likely]] {
        for_each_vector(count, [&](Index i) { Vector::load(tensor + offset + i).store(buffer + i); });
      } else {
        std::copy_n(tensor + offset, count, buffer);
      }
      buffer += stride;
    }
  }

  /// The reverse of `gather`, which may add to what the tensor holds. It writes the span and nothing more.
  void scatter(const float* buffer, Index stride, const ColumnSpan& span, float* tensor, bool accumulate) const {
    const Index count = span.columns.size(), start = span.offset;
    for (const Element& element : elements_) {
      if ((element.bits & span.absent) == 0) put(buffer, tensor + (start + element.offset), count, accumulate);
      buffer += stride;
    }
  }

  /// Finishes a span of these channels where it lies.
  void finish(const Finish& finish, const ColumnSpan& span, Range channels, float* tensor) const {
    // The elements of a line of the tile go together. Those in the padding are at its ends.
    for (auto line = elements_.begin(); line != elements_.end(); line += line_length_) {
      const auto present = [&](const Element& element) { return (element.bits & span.absent) == 0; };
      const auto first = std::find_if(line, line + line_length_, present);
      const Index count = std::count_if(first, line + line_length_, present);
      if (count > 0) finish.apply(tensor, {span.offset + first->offset, strides_[2], count, channels});
    }
  }

 private:
  struct Element {
    Index offset;
    unsigned bits;
  };

  Index span_, line_length_;
  Index farthest_ = 0;
  Array<Index, 3> strides_{};
  std::vector<Element> elements_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
