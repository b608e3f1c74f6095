// The whole library on the CPU. `video.hpp`, `image.hpp` and `cuda.cuh` add what needs other libraries.
#pragma once

// These come first, since a compile error in them lists every header on the way there.
#include "lockstep/graph/shape_error.hpp"
#include "lockstep/runtime/inputs.hpp"
// The rest.
#include "lockstep/cpu/device.hpp"
#include "lockstep/loss/loss_check.hpp"
#include "lockstep/models/models.hpp"
#include "lockstep/parallel/parallel.hpp"
#include "lockstep/parallel/thread_all_reduce.hpp"
#include "lockstep/runtime/gradient_check.hpp"
#include "lockstep/train/trainer.hpp"
