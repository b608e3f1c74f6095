// What the device decides about an update and reports of it, so that a step needs nothing from the host once begun.
#pragma once

#include "lockstep/loss/metrics.hpp"

namespace lockstep {

/// The counters that only the device knows, since it may skip an update.
struct UpdateCounters {
  Index updates = 0;
  float loss_scale = 1;
  int clean_steps = 0;  ///< since the loss scale last changed
};

struct StepReport {
  float loss = 0;  ///< the weighted sum of `losses`
  float regularisation = 0;
  bool failed = false;  ///< the loss or a gradient was not finite, so nothing was changed
  Array<float, ops::max_losses> losses{}, accuracies{};
};

namespace bodies {
struct Decision {
  UpdateCounters counters;
  bool apply;
  float gain;  ///< from a gradient in the buffer to the one that an optimizer gets
  double gradient_squares, regularisation;
};
}  // namespace bodies

}  // namespace lockstep
