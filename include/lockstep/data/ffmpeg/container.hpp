// The packets of a local file's video stream.
#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "lockstep/data/ffmpeg/handles.hpp"
#include "lockstep/data/picture.hpp"

namespace lockstep::detail::ffmpeg {

class Container {
 public:
  /// Reads the file's header alone.
  explicit Container(const std::filesystem::path& path) {
    // Only containers that hold their own pictures: a playlist would open the files and addresses that it names.
    constexpr auto formats = "asf,avi,dv,flv,gif,h264,hevc,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg,yuv4mpegpipe";
    input_ = own(avformat_alloc_context());
    check(av_opt_set(input_.get(), "format_whitelist", formats, 0), "cannot restrict the formats");
    check(av_opt_set(input_.get(), "protocol_whitelist", "file", 0), "cannot restrict the protocols");
    AVFormatContext* input = input_.release();  // which a failure frees
    check(avformat_open_input(&input, ("file:" + path.string()).c_str(), nullptr, nullptr),
          "not a video in a container that lockstep reads");
    input_.reset(input);
  }

  /// Decodes a little to learn about the streams, and gives the film: never cover art, and the default or else the
  /// largest of several.
  AVStream& find_video() {
    refuse_large_pictures();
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
    do {
      av_packet_unref(packet_.get());
      const int result = av_read_frame(input_.get(), packet_.get());
      if (result == AVERROR_EOF) return nullptr;
      check(result, "it is damaged or truncated");
    } while (packet_->stream_index != stream.index || packet_->size == 0);
    return packet_.get();
  }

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

  Handle<AVFormatContext> input_;
  Handle<AVPacket> packet_ = own(av_packet_alloc());
};

}  // namespace lockstep::detail::ffmpeg
