// Lets `Trainer::fit` run a `Task`. It needs protozero and stb, which the rest of training does not.
#pragma once

#include "lockstep/run/callback.hpp"
#include "lockstep/train/task.hpp"

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/train/fit-inl.hpp"
#endif
