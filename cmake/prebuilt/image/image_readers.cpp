// The readers of images and their data sets, built once.
#include "lockstep/data/image_readers-inl.hpp"
