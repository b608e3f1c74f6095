// FFmpeg's headers, an owner for each of its handles, and its errors.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/display.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <memory>
#include <new>
#include <string_view>

#include "lockstep/core/error.hpp"

namespace lockstep::detail::ffmpeg {

struct Release {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
  void operator()(AVFormatContext* input) const { avformat_close_input(&input); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};

template <class T>
using Handle = std::unique_ptr<T, Release>;

/// Takes over what one of FFmpeg's `alloc` functions returned.
template <class T>
Handle<T> own(T* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return Handle<T>(allocated);
}

/// Passes on a result that is not one of FFmpeg's error codes.
inline int check(int result, std::string_view failure) {
  if (result >= 0) return result;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> cause{};
  av_strerror(result, cause.data(), cause.size());
  throw Error("{} ({})", failure, cause.data());
}

/// Added to the level of one decoder's messages, it silences them and leaves the process's log level alone.
inline constexpr int silent_log_offset = AV_LOG_TRACE + 8;

}  // namespace lockstep::detail::ffmpeg
