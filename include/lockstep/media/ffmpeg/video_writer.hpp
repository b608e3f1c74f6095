// Writes pictures as a video file.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>

#include "lockstep/media/ffmpeg/handles.hpp"
#include "lockstep/media/picture.hpp"

namespace lockstep {

/// MPEG-4 video, which every build of FFmpeg can encode, in an MP4 file. The file is whole only after `finish`.
class VideoWriter {
 public:
  VideoWriter(const std::filesystem::path& path, PictureSize size)
      : failure_("cannot write " + path.string()), size_(PictureSize::checked(size.width, size.height)) {
    using detail::ffmpeg::own;
    AVFormatContext* output = nullptr;
    check(avformat_alloc_output_context2(&output, nullptr, "mp4", nullptr));
    output_.reset(output);
    encoder_ = own(avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_MPEG4)));
    frame_ = own(av_frame_alloc());
    packet_ = own(av_packet_alloc());
    encoder_->width = frame_->width = size.width;
    encoder_->height = frame_->height = size.height;
    frame_->format = encoder_->pix_fmt = AV_PIX_FMT_YUV420P;
    frame_->quality = 2 * FF_QP2LAMBDA;
    encoder_->time_base = {1, ticks_a_second};
    encoder_->colorspace = AVCOL_SPC_SMPTE170M;  // what libswscale converts to
    encoder_->flags |= AV_CODEC_FLAG_QSCALE | AV_CODEC_FLAG_GLOBAL_HEADER;
    check(avcodec_open2(encoder_.get(), nullptr, nullptr));
    check(av_frame_get_buffer(frame_.get(), 0));
    // Without the last flag, an odd width takes its last colour from the next row.
    constexpr int flags = SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INP;
    converter_ = own(sws_getContext(size.width, size.height, AV_PIX_FMT_RGB24, size.width, size.height,
                                    AV_PIX_FMT_YUV420P, flags, nullptr, nullptr, nullptr));
    stream_ = avformat_new_stream(output, nullptr);
    check(stream_ == nullptr ? AVERROR(ENOMEM) : avcodec_parameters_from_context(stream_->codecpar, encoder_.get()));
    stream_->time_base = encoder_->time_base;
    check(avio_open(&output->pb, ("file:" + path.string()).c_str(), AVIO_FLAG_WRITE));
    check(avformat_write_header(output, nullptr));
  }

  /// Shows a picture for so many seconds.
  void add(PictureView picture, double seconds) {
    if (picture.size != size_) throw Error("{}: its pictures must all be {}x{}", failure_, size_.width, size_.height);
    if (!(seconds >= 0 && seconds < 1e4)) throw Error("{}: a frame cannot last {} seconds", failure_, seconds);
    check(av_frame_make_writable(frame_.get()));
    std::vector<std::uint8_t> rgb(detail::to_size(size_.bytes()) + AV_INPUT_BUFFER_PADDING_SIZE);  // it reads ahead
    picture.copy_to(rgb.data());
    const std::array<const std::uint8_t*, 4> planes{rgb.data()};
    const std::array<int, 4> strides{3 * size_.width};
    check(sws_scale(converter_.get(), planes.data(), strides.data(), 0, size_.height, frame_->data, frame_->linesize));
    frame_->pts = end_;
    seconds_ += seconds;
    end_ = std::max<Index>(end_ + 1, std::llround(seconds_ * ticks_a_second));
    encode(frame_.get());
  }

  void finish() {
    encode(nullptr);
    check(av_write_trailer(output_.get()));
    check(avio_closep(&output_->pb));
  }

 private:
  static constexpr int ticks_a_second = 60'000;  // a whole number for each frame at the usual rates

  struct CloseOutput {
    void operator()(AVFormatContext* output) const {
      avio_closep(&output->pb);
      avformat_free_context(output);
    }
  };

  void check(int result) const { detail::ffmpeg::check(result, failure_); }

  /// Without B-frames, a frame's packet comes at once.
  void encode(const AVFrame* frame) {
    check(avcodec_send_frame(encoder_.get(), frame));
    for (int result; (result = avcodec_receive_packet(encoder_.get(), packet_.get())) != AVERROR(EAGAIN);) {
      if (result == AVERROR_EOF) return;
      check(result);
      packet_->duration = end_ - packet_->pts;
      av_packet_rescale_ts(packet_.get(), encoder_->time_base, stream_->time_base);
      check(av_interleaved_write_frame(output_.get(), packet_.get()));
    }
  }

  std::string failure_;
  PictureSize size_;
  double seconds_ = 0;
  Index end_ = 0;  // of the last frame, in ticks
  std::unique_ptr<AVFormatContext, CloseOutput> output_;
  detail::ffmpeg::Handle<AVCodecContext> encoder_;
  detail::ffmpeg::Handle<AVFrame> frame_;
  detail::ffmpeg::Handle<AVPacket> packet_;
  detail::ffmpeg::Handle<SwsContext> converter_;
  AVStream* stream_ = nullptr;
};

}  // namespace lockstep
