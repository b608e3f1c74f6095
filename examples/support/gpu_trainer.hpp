// How a unit built by g++ gets a trainer from a unit built by nvcc, which instantiates this for each network.
#pragma once

#include "lockstep/train/trainer.hpp"

namespace example {

template <class Net>
lockstep::Trainer<Net> gpu_trainer(Net& net, const lockstep::Adam& optimizer, int replicas);

}  // namespace example
