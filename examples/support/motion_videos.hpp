// A small data set of real encoded videos whose classes differ only in their motion.
#pragma once

#include <array>
#include <cmath>
#include <filesystem>
#include <memory>
#include <vector>

#include "lockstep/core/random.hpp"
#include "lockstep/data/ffmpeg/handles.hpp"

namespace motion_videos {

using lockstep::Index;
using lockstep::Random;
using lockstep::detail::ffmpeg::check;
using lockstep::detail::ffmpeg::Handle;
using lockstep::detail::ffmpeg::own;

inline constexpr int width = 80, height = 64, frames = 40, fps = 25;

/// Writes MPEG-4 video, which every build of FFmpeg can encode, into the container that the extension names.
class Writer {
 public:
  explicit Writer(const std::filesystem::path& path) : failure_("cannot write " + path.string()) {
    AVFormatContext* output = nullptr;
    check(avformat_alloc_output_context2(&output, nullptr, nullptr, path.c_str()), failure_);
    output_.reset(output);
    encoder_->width = frame_->width = width;
    encoder_->height = frame_->height = height;
    frame_->format = encoder_->pix_fmt = AV_PIX_FMT_YUV420P;
    frame_->quality = 3 * FF_QP2LAMBDA;
    frame_->pts = 0;
    encoder_->time_base = {1, fps};
    encoder_->max_b_frames = 2;
    encoder_->flags |= AV_CODEC_FLAG_QSCALE | AV_CODEC_FLAG_BITEXACT;
    if ((output->oformat->flags & AVFMT_GLOBALHEADER) != 0) encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    check(avcodec_open2(encoder_.get(), nullptr, nullptr), failure_);
    check(av_frame_get_buffer(frame_.get(), 0), failure_);
    stream_ = avformat_new_stream(output, nullptr);
    stream_->time_base = encoder_->time_base;
    check(avcodec_parameters_from_context(stream_->codecpar, encoder_.get()), failure_);
    check(avio_open(&output->pb, ("file:" + path.string()).c_str(), AVIO_FLAG_WRITE), failure_);
    check(avformat_write_header(output, nullptr), failure_);
  }

  /// `colour_at(x, y)` gives Y, Cb and Cr.
  void add_frame(auto colour_at) {
    check(av_frame_make_writable(frame_.get()), failure_);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const auto [luma, blue, red] = colour_at(x, y);
        frame_->data[0][y * frame_->linesize[0] + x] = luma;
        frame_->data[1][y / 2 * frame_->linesize[1] + x / 2] = blue;
        frame_->data[2][y / 2 * frame_->linesize[2] + x / 2] = red;
      }
    }
    encode(frame_.get());
    ++frame_->pts;
  }

  void finish() {
    encode(nullptr);
    check(av_write_trailer(output_.get()), failure_);
  }

 private:
  struct CloseOutput {
    void operator()(AVFormatContext* output) const {
      avio_closep(&output->pb);
      avformat_free_context(output);
    }
  };

  void encode(const AVFrame* frame) {
    check(avcodec_send_frame(encoder_.get(), frame), failure_);
    while (avcodec_receive_packet(encoder_.get(), packet_.get()) == 0) {
      packet_->duration = 1;
      av_packet_rescale_ts(packet_.get(), encoder_->time_base, stream_->time_base);
      check(av_interleaved_write_frame(output_.get(), packet_.get()), failure_);
    }
  }

  std::string failure_;
  std::unique_ptr<AVFormatContext, CloseOutput> output_;
  Handle<AVCodecContext> encoder_ = own(avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_MPEG4)));
  Handle<AVFrame> frame_ = own(av_frame_alloc());
  Handle<AVPacket> packet_ = own(av_packet_alloc());
  AVStream* stream_ = nullptr;
};

/// Change in each frame: pixels across and down, and the fraction of the range of sizes.
struct Motion {
  const char* name;
  double across, down, growth;
};

/// Bright discs on a dark ground. Places and sizes wrap round, so every frame of every class is drawn alike.
inline void write_video(const std::filesystem::path& path, const Motion& motion, Random random) {
  using Colour = std::array<std::uint8_t, 3>;
  constexpr Index discs = 10;
  const auto colour = [](Random draws, Index darkest) {
    const auto level = [&](Index i, Index least) { return static_cast<std::uint8_t>(least + draws.below(i, 60)); };
    return Colour{level(0, darkest), level(1, 98), level(2, 98)};
  };
  const double speed = 0.75 + 0.5 * random.uniform(0), side = random.uniform(1) < 0.5 ? -1 : 1;
  Writer writer(path);
  for (int frame = 0; frame < frames; ++frame) {
    std::vector<Colour> canvas(std::size_t{width} * height, colour(random.fork(discs + 2), 30));
    const auto pixel = [&](Index x, Index y) -> Colour& {
      return canvas[static_cast<std::size_t>((y % height + height) % height * width + (x % width + width) % width)];
    };
    for (Index disc = 0; disc < discs; ++disc) {
      const Random draws = random.fork(disc + 2);
      const double time = speed * frame;
      const Index centre_x = std::lround(draws.uniform(3) * width + side * motion.across * time);
      const Index centre_y = std::lround(draws.uniform(4) * height + motion.down * time);
      const double radius = 2 + 8 * std::fmod(draws.uniform(5) + motion.growth * time, 1.0);
      const Colour paint = colour(draws, 160);
      for (Index y = -10; y <= 10; ++y) {
        for (Index x = -10; x <= 10; ++x) {
          if (static_cast<double>(x * x + y * y) <= radius * radius) pixel(centre_x + x, centre_y + y) = paint;
        }
      }
    }
    writer.add_frame(pixel);
  }
  writer.finish();
}

}  // namespace motion_videos

/// Writes 100 training and 40 test videos, half AVI and half MP4, in a folder for each of four classes.
inline void write_motion_videos(const std::filesystem::path& folder) {
  using namespace motion_videos;
  constexpr std::array motions{Motion{"down", 0, 1, 0}, Motion{"growing", 0, 0, 0.05}, Motion{"sideways", 1, 0, 0},
                               Motion{"up", 0, -1, 0}};
  Index written = 0;
  for (const auto& [set, count] : {std::pair{"train", 25}, std::pair{"test", 10}}) {
    for (const Motion& motion : motions) {
      std::filesystem::create_directories(folder / set / motion.name);
      for (int i = 0; i < count; ++i) {
        const auto name = fmt::format("{}_{:02}.{}", motion.name, i, i % 2 == 0 ? "avi" : "mp4");
        write_video(folder / set / motion.name / name, motion, Random(1).fork(written++));
      }
    }
  }
}
