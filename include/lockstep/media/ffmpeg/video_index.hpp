// What is learnt about a file once, so that any frame can then be reached with one seek.
#pragma once

#include <vector>

#include "lockstep/media/ffmpeg/handles.hpp"
#include "lockstep/media/orientation.hpp"
#include "lockstep/media/timeline.hpp"

namespace lockstep::detail::ffmpeg {

struct VideoIndex {
  struct Packet {
    Index position;  // of its bytes if `is_direct`, or else as the container gives it
    int size;
    int frame;  // the frame that it shows, or -1
  };

  /// A packet at which decoding can start, to reach the frames from `frame` on.
  struct Entry {
    int packet;
    int frame;
    Index pts;  // as the container gives it
  };

  Handle<AVCodecParameters> codec = own(avcodec_parameters_alloc());
  std::vector<Packet> packets;  // in decoding order
  std::vector<Entry> entries;
  bool is_direct = false;  // packets can be read straight from the file, without the container
  bool can_skip = false;   // the decoder can safely pass over frames that it takes to be unreferenced
  Orientation orientation;
  PictureSize size;  // as displayed
  Timeline timeline;
};

}  // namespace lockstep::detail::ffmpeg
