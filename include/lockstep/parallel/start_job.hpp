// Joins a process's replicas into one learner, whatever the policy and the back end.
#pragma once

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/parallel/policy.hpp"
#include "lockstep/train/member.hpp"
#include "lockstep/train/recipe.hpp"

namespace lockstep {

struct LocalReplica {
  std::shared_ptr<Weights> weights;  ///< the first replica's are the network's
  std::unique_ptr<Member> member;
};

namespace detail {
LOCKSTEP_COMPILED void check(const ParallelOptions& options, int replicas);

/// Throws unless all processes have the same model, recipe and options.
LOCKSTEP_COMPILED std::unique_ptr<Learner> start_job(std::vector<LocalReplica> replicas, int rank, int ranks,
                                                     const Model& shared, const Recipe& recipe,
                                                     const ParallelOptions& options,
                                                     const std::function<void(const std::string&)>& abort);
}  // namespace detail

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/parallel/job.hpp"
#endif
