// Joins a process's replicas into one learner, whatever the policy and the back end.
#pragma once

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/parallel/policy.hpp"
#include "lockstep/step/learner.hpp"
#include "lockstep/step/recipe.hpp"

namespace lockstep::detail {

/// What `DataParallel` needs of its policy, without the policy's type.
struct Process {
  int rank = 0, ranks = 1;
  std::function<void(const std::string& cause)> abort;
};

/// Throws unless all processes have the same model, recipe and options. It is a template only so that a unit which
/// never calls it compiles none of it.
template <class Options>
std::unique_ptr<Learner> make_data_parallel(std::vector<std::unique_ptr<Replica>> replicas, const Process& process,
                                            const Model& model, const Recipe& recipe, const Options& options);

}  // namespace lockstep::detail

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/parallel/data_parallel-inl.hpp"
#endif
