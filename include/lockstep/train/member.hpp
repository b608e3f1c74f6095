// One replica, as a job of several sees it.
#pragma once

#include "lockstep/train/combiner.hpp"
#include "lockstep/train/learner.hpp"

namespace lockstep {

/// One replica's part in a step.
struct Turn {
  StepRequest request;
  bool stands_in = false;  ///< the replica has no sample, so it runs one that counts for nothing
  bool closes = true;      ///< this is the last step of a period
  Index period_samples = 0;
};

/// How a replica takes part in a job.
struct Membership {
  std::unique_ptr<Exchange> exchange{};
  Combining combining{};
  bool synchronises_norms = false;
  int replicas = 1;  ///< in the whole job
  Reporting reporting = Reporting::all;
};

/// The stages of a step, for a trainer that drives several replicas.
class Member : public Learner {
 public:
  /// Throws for whatever is wrong with the request. It involves no other replica.
  virtual void check(const StepRequest& request) = 0;
  /// Waits until another step can be issued. Throws for an earlier one whose failure nobody has read.
  virtual void reserve() = 0;
  virtual StepResult issue(const Turn& turn) = 0;
  /// Throws now for a step that has failed, if that is known without waiting.
  virtual void settle() = 0;
  /// Replaces host memory by its sum over the job's replicas.
  virtual void sum(const Message& message) = 0;
  virtual Index target_bytes() const = 0;
  virtual bool on_host() const = 0;

  StepResult step(const StepRequest& request) final {
    check(request);
    StepResult result = issue({request});
    settle();
    return result;
  }
};

}  // namespace lockstep
