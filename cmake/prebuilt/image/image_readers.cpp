// The readers of images and their data sets, built once.
#include "lockstep/data/images/cifar.hpp"
#include "lockstep/data/images/frame_folder.hpp"
#include "lockstep/data/images/masked_images.hpp"
#include "lockstep/data/images/read_image.hpp"
#include "lockstep/data/images/read_mask.hpp"
