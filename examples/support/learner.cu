// The GPU's half of learner.hpp.
#include "learner.hpp"
#include "lockstep/cuda.cuh"

namespace example {

std::unique_ptr<Learner> gpu_learner(const Model& model, const Recipe& recipe, int replicas) {
  const Makers<CudaDevice::Backend> built_in;
  if (replicas == 1 && Launcher{}.ranks == 1) return make_learner(CudaDevice{0}, model, recipe, built_in);
  return Parallel<NCCLAllReduce, Dynamic>::make_learner(model, recipe, built_in, {.replicas = replicas});
}

}  // namespace example
