// Where the elements of a tensor, or of a view of one, lie in memory.
#pragma once

#include <optional>

#include "lockstep/core/shape.hpp"

namespace lockstep {

/// Element (i, j, ...) lies at `offset + i * strides[0] + j * strides[1] + ...`. A stride of 0 repeats an element.
struct TensorLayout {
  Dims extents{}, strides{};
  Index offset = 0;

  /// Without gaps, and with the last axis fastest.
  static constexpr TensorLayout dense(const Dims& extents) {
    TensorLayout layout{extents, extents};
    for (Index stride = 1, axis = extents.rank(); axis-- > 0;) {
      stride *= std::exchange(layout.strides[static_cast<int>(axis)], stride);
    }
    return layout;
  }

  constexpr int rank() const { return extents.rank(); }

  /// Where a matrix of the last two axes begins. `number` counts through the axes before them.
  constexpr Index matrix_offset(Index number) const {
    Index start = offset;
    for (int axis = rank() - 3; axis >= 0; number /= extents[axis--]) start += number % extents[axis] * strides[axis];
    return start;
  }

  /// With one more axis, of extent 1, before `axis`.
  constexpr TensorLayout with_unit_axis(int axis) const {
    return {extents.with_axis(axis, 1), strides.with_axis(axis, 0), offset};
  }

  /// `count` entries of one axis, `step` apart.
  constexpr TensorLayout sliced(int axis, Index begin, Index count, Index step = 1) const {
    TensorLayout part = *this;
    part.offset += begin * strides[axis];
    part.extents[axis] = count;
    part.strides[axis] *= step;
    return part;
  }

  /// NumPy's broadcasting, except that the first axes, which count the rows of a batch, stay together.
  constexpr TensorLayout broadcast_to(const Dims& target) const {
    TensorLayout wide = *this;
    while (wide.rank() < target.rank()) wide = wide.with_unit_axis(1);
    for (int axis = 0; axis < target.rank(); ++axis) {
      if (wide.extents[axis] == 1) wide.strides[axis] = 0;
    }
    wide.extents = target;
    return wide;
  }

  /// The same elements in the same order under other extents, if strides can express that.
  constexpr std::optional<TensorLayout> reshaped(const Dims& target) const {
    TensorLayout result{target, target, offset};
    // From the last axis on, `left` entries that lie `stride` apart are still to be given out.
    Index left = 1, stride = 1;
    for (int axis = target.rank() - 1, source = rank() - 1; axis >= 0; --axis) {
      for (; left % target[axis] != 0; --source) {
        if (left == 1) stride = strides[source];
        if (extents[source] > 1 && strides[source] != stride * left) return std::nullopt;
        left *= extents[source];
      }
      result.strides[axis] = stride;
      stride *= target[axis];
      left /= target[axis];
    }
    return result;
  }
};

}  // namespace lockstep
