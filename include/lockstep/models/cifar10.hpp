// The classic CIFAR-10 network, on 24x24 crops.
#pragma once

#include "lockstep/runtime/network.hpp"

namespace lockstep::models {

namespace cifar10 {
using Pool = MaxPool2d<3, 3, Stride<2>, Same>;
using Norm = LocalResponseNorm<9, 0.001>;

template <class First, class Second, class Wide, class Narrow, class Output>
using Layout = Network<Input<24, 24, 3>,          //
                       First, ReLU, Pool, Norm,   //
                       Second, ReLU, Norm, Pool,  //
                       Flatten, Wide, ReLU, Narrow, ReLU, Output>;
}  // namespace cifar10

template <int Classes = 10>
using Cifar10 = cifar10::Layout<Conv2d<5, 5, 64>, Conv2d<5, 5, 64>, Dense<384>, Dense<192>, Dense<Classes>>;

/// The same variables, with the classic first values.
template <int Classes = 10>
using Cifar10Original =
    cifar10::Layout<Conv2d<5, 5, 64, TruncatedNormal<0.05>>, Conv2d<5, 5, 64, TruncatedNormal<0.05>, BiasValue<0.1>>,
                    Dense<384, TruncatedNormal<0.04>, BiasValue<0.1>>,
                    Dense<192, TruncatedNormal<0.04>, BiasValue<0.1>>, Dense<Classes, TruncatedNormal<1.0 / 192>>>;

}  // namespace lockstep::models
