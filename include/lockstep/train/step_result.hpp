// What a training step gives back. A GPU may still be working on the step, so it waits only when it is read.
#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "lockstep/core/error.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep {

struct StepReport {
  float loss = 0;
  float accuracy = 0;
  float regularisation = 0;
  bool failed = false;  ///< the loss or a gradient was not finite, so nothing was changed
};

/// Which failures a replica reports. Of replicas that fail together, one does.
enum class Reporting { all, own_gradients, none };

namespace detail {
struct Outcome {
  Index step = 0;
  bool arrived = false;
  StepReport report{};
  std::function<void()> wait{};  ///< fills `report`
  bool raised = false;

  const StepReport& read() {
    if (!arrived) wait();
    if (!report.failed) return report;
    raised = true;
    throw Error(
        "step {}: {}, so the update was skipped and the weights are as before; check the inputs for NaN, or "
        "lower the learning rate",
        step + 1,
        std::isfinite(report.loss) ? "a gradient is not finite" : fmt::format("the loss is {}", std::abs(report.loss)));
  }
};
}  // namespace detail

/// Reading it throws if the step's loss or gradient was not finite.
class StepResult {
 public:
  explicit StepResult(std::shared_ptr<detail::Outcome> outcome) : outcome_(std::move(outcome)) {}

  /// The mean loss of the batch before the update, without regularisation.
  operator float() const { return outcome_->read().loss; }
  /// The fraction of rows whose largest output was the label's.
  float accuracy() const { return outcome_->read().accuracy; }
  float regularisation() const { return outcome_->read().regularisation; }

 private:
  std::shared_ptr<detail::Outcome> outcome_;
};

}  // namespace lockstep
