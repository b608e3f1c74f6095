// Video files, through FFmpeg's libraries, and data sets of them.
#pragma once

#include "lockstep/data/video_readers.hpp"
#include "lockstep/image.hpp"
#include "lockstep/media/ffmpeg/video_writer.hpp"
