// The definition that goes with gpu_trainer.hpp.
#pragma once

#include "gpu_trainer.hpp"
#include "lockstep/cuda.cuh"

template <class Net>
lockstep::Trainer<Net> example::gpu_trainer(Net& net, const lockstep::Adam& optimizer, int replicas) {
  using namespace lockstep;
  if (replicas == 1 && Launcher{}.ranks == 1) return {net, SoftmaxCrossEntropy{}, optimizer, CudaDevice{0}};
  return Parallel<NCCLAllReduce, Dynamic>::wrap(net, SoftmaxCrossEntropy{}, optimizer, {.replicas = replicas});
}
