// The definitions of what data/image_readers.hpp declares.
#pragma once

#include "lockstep/data/images/cifar.hpp"
#include "lockstep/data/images/frame_folder.hpp"
#include "lockstep/data/images/masked_images.hpp"
#include "lockstep/data/images/read_image.hpp"
#include "lockstep/data/images/read_mask.hpp"
