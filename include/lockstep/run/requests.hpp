// Lets all processes of a job learn, at the same step, that one of them wants the run to end.
#pragma once

#include "lockstep/run/callback.hpp"
#include "lockstep/run/stopwatch.hpp"

namespace lockstep::detail {

class Requests {
 public:
  bool stop = false, finish = false;

  /// Whether the run is to end. Asking other processes makes a GPU wait, so they are asked about once a second.
  bool poll(Learner& learner, const RunState& run, const std::atomic<bool>* flag) {
    if (learner.ranks() == 1 || ++calls_ >= calls_between_) gather(learner, run, flag);
    return stop || finish;
  }

  void gather(Learner& learner, const RunState& run, const std::atomic<bool>* flag) {
    std::array<double, 3> sums{run.wants_stop || (flag && *flag) ? 1.0 : 0.0, run.wants_finish ? 1.0 : 0.0,
                               watch_.seconds() / learner.ranks()};
    learner.sum_over_ranks(sums);
    stop = sums[0] > 0;
    finish = sums[1] > 0;
    calls_between_ = std::min(calls_ / std::max(sums[2], 1e-6), 2 * calls_between_ + 1);
    calls_ = 0;
    watch_ = {};
  }

 private:
  double calls_ = 0, calls_between_ = 1;
  Stopwatch watch_;
};

}  // namespace lockstep::detail
