// The CPU's half of learner.hpp.
#include "learner.hpp"

#include "lockstep/lockstep.hpp"
#ifdef LOCKSTEP_WITH_MPI
#include "lockstep/mpi.hpp"
#endif

namespace example {

std::unique_ptr<Learner> cpu_learner(const Model& model, const Recipe& recipe, int replicas) {
  const Makers<CpuDevice::Backend> built_in;
#ifdef LOCKSTEP_WITH_MPI
  if (Launcher{}.ranks > 1)
    return Parallel<MPIAllReduce, Dynamic>::make_learner(model, recipe, built_in, {.replicas = replicas});
#endif
  if (replicas == 1 && Launcher{}.ranks == 1) return make_learner(CpuDevice{}, model, recipe, built_in);
  return Parallel<ThreadAllReduce, Dynamic>::make_learner(model, recipe, built_in, {.replicas = replicas});
}

#ifndef LOCKSTEP_WITH_CUDA
std::unique_ptr<Learner> gpu_learner(const Model& /*model*/, const Recipe& /*recipe*/, int /*replicas*/) {
  throw Error("this program was built without CUDA");
}
#endif

}  // namespace example
