// The classic CIFAR-10 network, on 24x24 crops.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

namespace cifar10 {
using Pool = MaxPool2d<3, 3, Stride<2>, Same>;
using Norm = LocalResponseNorm<9, 0.001>;
}  // namespace cifar10

template <int Classes = 10>
using Cifar10 = Network<Input<24, 24, 3>,                                      //
                        Conv2d<5, 5, 64>, ReLU, cifar10::Pool, cifar10::Norm,  //
                        Conv2d<5, 5, 64>, ReLU, cifar10::Norm, cifar10::Pool,  //
                        Flatten, Dense<384>, ReLU, Dense<192>, ReLU, Dense<Classes>>;

}  // namespace lockstep::models
