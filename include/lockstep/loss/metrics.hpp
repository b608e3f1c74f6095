// Where the losses leave their totals in the device's memory.
#pragma once

#include "lockstep/graph/graph.hpp"

namespace lockstep::bodies {

/// The gradients' buffer ends with these, so whatever checks or combines gradients covers them too. Each is a sum over
/// rows, divided by the rows of the whole batch.
enum Metric : Index {
  // These are combined when the gradients are, which with accumulation is not at every step.
  gradient_weight = 0,  ///< what the update must divide the gradients by
  mean_weights,         ///< with several losses, what each must divide its own by

  // These are combined at every step. They repeat for each loss.
  first_metric = graph::FlatLayout::alignment,
  weighted_loss = first_metric,
  loss_weight,
  correct_rows,
  counted_rows,
};
inline constexpr Index metrics_per_loss = 4, metrics_size = 2 * graph::FlatLayout::alignment;

/// A `reduce` over items that have no channels.
template <class Real>
struct OverItems {
  using Lanes = ops::OneLane<Real>;

  static constexpr int locate(int position) { return position; }
  static constexpr int prepare(int /*channel*/) { return 0; }
  static constexpr bool wants_sums() { return true; }
};

}  // namespace lockstep::bodies
