// Lets `Trainer::fit` and `Trainer::evaluate` take `Videos`, with one class for each video.
#pragma once

#include "lockstep/data/videos.hpp"
#include "lockstep/infer/clip_settings.hpp"
#include "lockstep/train/fit.hpp"

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/train/video_task-inl.hpp"
#endif
