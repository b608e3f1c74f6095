// What a training step gives back. A GPU may still be working on the step, so it waits only when it is read.
#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "lockstep/core/error.hpp"
#include "lockstep/optim/decision.hpp"

namespace lockstep {

/// One of several losses in a step, before its weight.
struct LossResult {
  std::string name;
  float loss = 0, accuracy = 0;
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
  std::shared_ptr<const std::vector<std::string>> loss_names{};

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
  /// The fraction of rows whose largest output was the label's. With several losses, the first one's.
  float accuracy() const { return outcome_->read().accuracies[0]; }
  float regularisation() const { return outcome_->read().regularisation; }
  /// Each of the `Losses`, in their order.
  std::vector<LossResult> losses() const {
    std::vector<LossResult> results;
    for (const std::string& name : *outcome_->loss_names) {
      results.push_back(
          {name, outcome_->read().losses[std::ssize(results)], outcome_->read().accuracies[std::ssize(results)]});
    }
    return results;
  }

 private:
  std::shared_ptr<detail::Outcome> outcome_;
};

}  // namespace lockstep
