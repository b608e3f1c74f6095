// Images, masks, and data sets of them or of folders of frames. Needs stb_image, but not FFmpeg.
#pragma once

#include "lockstep/data/image_readers.hpp"
#include "lockstep/data/loader.hpp"
#include "lockstep/train/video_task.hpp"
