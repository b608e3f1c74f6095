// How a variable lies in a file, which is PyTorch's layout.
#pragma once

#include <algorithm>

#include "lockstep/graph/graph.hpp"

namespace lockstep {

inline Dims stored_shape(const graph::Variable& variable) {
  Dims shape = variable.spec.shape;
  const auto move_last_to = [&](int axis) {
    std::rotate(&shape[axis], &shape[shape.rank() - 1], &shape[0] + shape.rank());
  };
  if (variable.spec.storage == ops::Storage::transposed_filter) move_last_to(0);
  if (variable.spec.storage != ops::Storage::as_is) move_last_to(1);
  return shape;
}

/// Whether the file's order is that of the flat buffer, as it is for a filter of one tap.
inline bool is_stored_as_is(const graph::Variable& variable) {
  const ops::VariableSpec& spec = variable.spec;
  return spec.storage == ops::Storage::as_is ||
         (spec.storage == ops::Storage::filter && spec.shape.positions() == spec.shape[0]);
}

/// Calls `visit(index in the flat buffer, index in the file's tensor)` for each element.
void for_each_stored_element(const graph::Variable& variable, auto visit) {
  const Dims& shape = variable.spec.shape;
  const Index channels = shape.channels(), lines = shape.size() / channels;
  const ops::Storage storage = variable.spec.storage;
  const bool transposed = storage == ops::Storage::transposed_filter;
  const Index filters = storage == ops::Storage::as_is ? lines : shape[transposed ? shape.rank() - 2 : 0];
  const Index taps = lines / filters, step = transposed ? lines : taps;
  for (Index line = 0; line < lines; ++line) {
    const Index start =
        transposed ? line % filters * taps + line / filters : line / taps * taps * channels + line % taps;
    const Index first = variable.offset + line * channels;
    for (Index c = 0; c < channels; ++c) visit(first + c, start + c * step);
  }
}

}  // namespace lockstep
