// Checkpoints and `fit`, built once.
#include "lockstep/train/run/checkpoint.hpp"
#include "lockstep/train/run/confusion.hpp"
#include "lockstep/train/run/fit.hpp"
#include "lockstep/train/run/video_task.hpp"
