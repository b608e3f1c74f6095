// Tracks the steps that a back end has been given but may not have finished, and collects their reports.
#pragma once

#include <algorithm>

#include "lockstep/core/buffer.hpp"
#include "lockstep/step/step_result.hpp"

namespace lockstep {

template <class B>
class StepsInFlight {
 public:
  static constexpr int slots = 2;

  Reporting reporting = Reporting::all;
  std::shared_ptr<const std::vector<std::string>> loss_names;

  explicit StepsInFlight(B& backend) : backend_(backend) {
    std::ranges::generate(spare_, [] { return std::make_shared<detail::Outcome>(); });
  }
  /// Results can outlive their trainer.
  ~StepsInFlight() {
    for (int slot = 0; slot < slots; ++slot) {
      try {
        collect(slot);
      } catch (const std::exception&) {
        flying_[slot]->wait = [failure = std::current_exception()] { std::rethrow_exception(failure); };
      }
    }
  }
  StepsInFlight(const StepsInFlight&) = delete;
  StepsInFlight& operator=(const StepsInFlight&) = delete;

  /// Waits until the next slot is free, and returns it. Throws for an earlier step whose failure nobody has read.
  int reserve() {
    if (!reports_.data()) reports_ = backend_.allocate_shared(bytes_of<StepReport>(slots));
    settle(next_);
    return next_;
  }

  StepReport* report(int slot) const { return reports_.data<StepReport>() + slot; }

  /// Says that the step in the reserved slot has been issued.
  StepResult launch(Index step) {
    const int slot = std::exchange(next_, (next_ + 1) % slots);
    backend_.mark(slot);
    const auto unused = std::ranges::find(spare_, 1, [](const auto& outcome) { return outcome.use_count(); });
    const auto outcome = unused != spare_.end() ? *unused : std::make_shared<detail::Outcome>();
    *outcome = detail::Outcome{.step = step, .wait = [this, slot] { collect(slot); }, .loss_names = loss_names};
    flying_[slot] = outcome;
    return StepResult(outcome);
  }

  /// Waits for every step, and throws as `reserve` does.
  void finish() {
    for (int k = 0; k < slots; ++k) settle((next_ + k) % slots);
  }

 private:
  void collect(int slot) {
    if (!flying_[slot] || flying_[slot]->arrived) return;
    backend_.wait(slot);
    flying_[slot]->report = *report(slot);
    flying_[slot]->arrived = true;
  }

  void settle(int slot) {
    collect(slot);
    const auto outcome = std::exchange(flying_[slot], nullptr);
    if (!outcome || outcome->raised || reporting == Reporting::none) return;
    if (reporting == Reporting::all || std::isfinite(report(slot)->loss)) outcome->read();
  }

  B& backend_;
  Buffer reports_;
  int next_ = 0;
  Array<std::shared_ptr<detail::Outcome>, slots> flying_{};
  Array<std::shared_ptr<detail::Outcome>, slots + 2> spare_{};  // reused once nobody else holds them
};

}  // namespace lockstep
