// The readers of videos and their data sets, built once.
#include "lockstep/data/video_readers-inl.hpp"
