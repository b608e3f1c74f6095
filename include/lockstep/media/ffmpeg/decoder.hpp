// Turns packets into frames, on the calling thread.
#pragma once

#include "lockstep/media/ffmpeg/handles.hpp"
#include "lockstep/media/limits.hpp"

namespace lockstep::detail::ffmpeg {

class Decoder {
 public:
  explicit Decoder(const AVCodecParameters& parameters) {
    const AVCodec* codec = avcodec_find_decoder(parameters.codec_id);
    if (codec == nullptr) throw Error("this FFmpeg cannot decode {}", avcodec_get_name(parameters.codec_id));
    context_ = own(avcodec_alloc_context3(codec));
    check(avcodec_parameters_to_context(context_.get(), &parameters), "its video parameters are damaged");
    context_->thread_count = 1;  // the loader's threads each decode a clip
    context_->max_pixels = limits::pixels;
    context_->log_level_offset = silent_log_offset;
    // Otherwise H.264's decoder guesses how far frames are reordered, and drops a frame when it guesses too low.
    if (parameters.codec_id == AV_CODEC_ID_H264) context_->strict_std_compliance = FF_COMPLIANCE_STRICT;
    check(avcodec_open2(context_.get(), codec, nullptr), "its video cannot be decoded");
  }

  /// Whether to pass over the next packets if no other frame refers to them.
  void skip_unreferenced(bool skip) { context_->skip_frame = skip ? AVDISCARD_NONREF : AVDISCARD_DEFAULT; }

  /// Calls `take(const AVFrame&)` for each frame that is now ready; it has the `pts` of its own packet.
  /// A null packet brings out the frames that were held back. Returns false if the data was damaged.
  bool decode(const AVPacket* packet, auto take) {
    const bool accepted = avcodec_send_packet(context_.get(), packet) >= 0;
    int result = 0;
    while ((result = avcodec_receive_frame(context_.get(), frame_.get())) >= 0) take(*frame_);
    return accepted && (result == AVERROR(EAGAIN) || result == AVERROR_EOF);
  }

 private:
  Handle<AVCodecContext> context_;
  Handle<AVFrame> frame_ = own(av_frame_alloc());
};

/// Whether the decoder had to make up part of the picture.
inline bool is_damaged(const AVFrame& frame) {
  return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

}  // namespace lockstep::detail::ffmpeg
