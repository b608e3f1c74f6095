// The packets of a local file's video stream.
#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "lockstep/media/ffmpeg/handles.hpp"
#include "lockstep/media/file.hpp"
#include "lockstep/media/images/image_header.hpp"

namespace lockstep::detail::ffmpeg {

class Container {
 public:
  /// Reads the file's header alone. `file` is the same file, and must outlive the container.
  Container(const std::filesystem::path& path, const LocalFile& file) : file_(file) {
    // Only containers that hold their own pictures: a playlist would open the files and addresses that it names.
    constexpr auto formats =
        "apng,asf,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,"
        "nut,ogg,yuv4mpegpipe";
    input_ = own(avformat_alloc_context());
    check(av_opt_set(input_.get(), "format_whitelist", formats, 0), "cannot restrict the formats");
    check(av_opt_set(input_.get(), "protocol_whitelist", "file", 0), "cannot restrict the protocols");
    // FFmpeg's own guess at Motion JPEG depends on the file's name and length.
    const AVInputFormat* format = file.peek(0).starts_with(jpeg_signature) ? av_find_input_format("mjpeg") : nullptr;
    AVFormatContext* input = input_.release();  // which a failure frees
    check(avformat_open_input(&input, ("file:" + path.string()).c_str(), format, nullptr),
          "not a video in a container that lockstep reads");
    input_.reset(input);
  }

  /// Decodes a little to learn about the streams, and gives the film: never cover art, and the default or else the
  /// largest of several.
  AVStream& find_video() {
    refuse_large_pictures();
    if (is("dv")) input_->probesize = 1 << 16;  // one frame, since padding after the frames would pass for NTSC
    ProbeOptions options(streams().size());
    check(avformat_find_stream_info(input_.get(), options.data()), "its streams cannot be read");
    refuse_large_pictures();  // of streams whose size is not in the header
    const auto rank = [](const AVStream* stream) {
      return std::tuple(is_film(*stream), (stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                        Index{stream->codecpar->width} * stream->codecpar->height);
    };
    const auto best = std::ranges::max_element(streams(), {}, rank);
    if (best == streams().end() || !is_film(**best)) throw Error("it has no video stream");
    return **best;
  }

  /// The stream's next packet, valid until the next call, or null at the end.
  AVPacket* next(const AVStream& stream) {
    for (;;) {
      av_packet_unref(packet_.get());
      const Index before = avio_tell(input_->pb);
      const int result = av_read_frame(input_.get(), packet_.get());
      // A transport stream's reader asks to be called again after each 64 KiB in which it finds no packet.
      if (result == AVERROR(EAGAIN) && avio_tell(input_->pb) > before) continue;
      if (result == AVERROR_EOF || (result < 0 && has_no_frames_from(before))) return nullptr;
      check(result, "it is damaged or truncated");
      if (packet_->stream_index != stream.index || packet_->size == 0) continue;
      // DV's reader takes any bytes for a frame.
      return is("dv") && packet_->pos >= 0 && file_.is_padding_from(packet_->pos) ? nullptr : packet_.get();
    }
  }

  /// Whether this is one of the names of FFmpeg's reader of the container.
  bool is(const char* format) const { return av_match_name(format, input_->iformat->name) != 0; }

  /// Goes to a packet or somewhere near it. Streams with no index of their own are entered by position.
  void seek(const AVStream& stream, Index position, Index time) {
    const int flags = input_->iformat->flags;
    const bool by_position =
        (flags & AVFMT_NO_BYTE_SEEK) == 0 && (flags & (AVFMT_TS_DISCONT | AVFMT_NOTIMESTAMPS)) != 0;
    av_seek_frame(input_.get(), stream.index, by_position ? position : time,
                  by_position ? AVSEEK_FLAG_BYTE : AVSEEK_FLAG_BACKWARD);
  }

  AVFormatContext* get() const { return input_.get(); }

 private:
  /// A dictionary for each stream's trial decoder, which keeps it quiet and within the limit on pixels.
  class ProbeOptions {
   public:
    explicit ProbeOptions(std::size_t streams) : options_(streams) {
      for (AVDictionary*& options : options_) {
        av_dict_set_int(&options, "log_level_offset", silent_log_offset, 0);
        av_dict_set_int(&options, "max_pixels", limits::pixels, 0);
      }
    }
    ProbeOptions(const ProbeOptions&) = delete;
    ~ProbeOptions() {
      for (AVDictionary*& options : options_) av_dict_free(&options);
    }
    AVDictionary** data() { return options_.data(); }

   private:
    std::vector<AVDictionary*> options_;
  };

  /// Whether the rest of the file is padding, or the boundary line with which multipart Motion JPEG ends.
  bool has_no_frames_from(Index position) const {
    constexpr Index longest_boundary = 80;
    return file_.is_padding_from(position + (is("mpjpeg") ? longest_boundary : 0));
  }

  static bool is_film(const AVStream& stream) {
    return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO && (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
  }

  void refuse_large_pictures() const {
    for (const AVStream* stream : streams()) {
      const AVCodecParameters& codec = *stream->codecpar;
      if (is_film(*stream) && codec.width > 0 && codec.height > 0) PictureSize::checked(codec.width, codec.height);
    }
  }

  std::span<AVStream*> streams() const { return {input_->streams, input_->nb_streams}; }

  const LocalFile& file_;
  Handle<AVFormatContext> input_;
  Handle<AVPacket> packet_ = own(av_packet_alloc());
};

}  // namespace lockstep::detail::ffmpeg
