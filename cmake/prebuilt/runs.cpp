// Checkpoints and `fit`, built once.
#include "lockstep/run/confusion-inl.hpp"
#include "lockstep/run/session-inl.hpp"
#include "lockstep/train/fit-inl.hpp"
#include "lockstep/train/video_task-inl.hpp"
