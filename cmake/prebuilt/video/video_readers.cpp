// The readers of videos and their data sets, built once.
#include "lockstep/data/ffmpeg/open_videos.hpp"
