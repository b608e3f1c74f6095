// The definition that goes with gpu_trainer.hpp.
#pragma once

#include "gpu_trainer.hpp"
#include "lockstep/cuda.cuh"

template <class Net>
lockstep::Trainer<Net> example::gpu_trainer(Net& net, const lockstep::Adam& optimizer) {
  return {net, lockstep::SoftmaxCrossEntropy{}, optimizer, lockstep::CudaDevice{0}};
}
