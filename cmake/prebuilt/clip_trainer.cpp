// Training on a frozen backbone's features, built once.
#include "lockstep/train/clip_trainer-inl.hpp"
