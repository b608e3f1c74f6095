// The numbers that the parts of a training step pass on in the device's memory, so that a step needs nothing from
// the host once it has begun.
#pragma once

#include "lockstep/graph/graph.hpp"

namespace lockstep {

/// The counters that only the device knows, since it may skip an update.
struct UpdateCounters {
  Index updates = 0;
  float loss_scale = 1;
  int clean_steps = 0;  ///< since the loss scale last changed
};

namespace bodies {

/// The gradients' buffer ends with these, so that whatever checks or combines gradients covers them too. All are
/// sums over rows, divided by the rows of the whole batch. The first is combined as the gradients are, and the others
/// at every step.
enum Metric : Index {
  gradient_weight = 0,
  first_metric = graph::FlatLayout::alignment,
  weighted_loss = first_metric,
  loss_weight,
  correct_rows,
  counted_rows,
};
inline constexpr Index metrics_size = 2 * graph::FlatLayout::alignment;

struct Decision {
  UpdateCounters counters;
  bool apply;
  float gain;  ///< from a gradient in the buffer to the one that an optimizer gets
  double gradient_squares, regularisation;
};

/// A `reduce` over items that have no channels.
template <class Real>
struct OverItems {
  using Lanes = ops::OneLane<Real>;
  static constexpr int locate(int position) { return position; }
  static constexpr int prepare(int /*channel*/) { return 0; }
  static constexpr bool wants_sums() { return true; }
};

}  // namespace bodies
}  // namespace lockstep
