// Brings a decoded frame to three planes of one size, in its own colour space.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "lockstep/media/ffmpeg/colour.hpp"
#include "lockstep/media/resize.hpp"

namespace lockstep::detail::ffmpeg {

/// How a frame's pixels are stored.
struct FrameFormat {
  explicit FrameFormat(const AVFrame& frame)
      : size{frame.width, frame.height}, pixels(static_cast<AVPixelFormat>(frame.format)) {
    const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(pixels);
    const bool is_grey = descriptor.nb_components <= 2;
    is_rgb = (descriptor.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
    is_full_range = frame.color_range == AVCOL_RANGE_JPEG || std::string_view(descriptor.name).starts_with("yuvj") ||
                    (is_grey && frame.color_range != AVCOL_RANGE_MPEG);
    if (frame.color_trc == AVCOL_TRC_ARIB_STD_B67) tone_map = &ToneMap::of(ToneMap::Curve::hlg);
    if (frame.color_trc == AVCOL_TRC_SMPTE2084) tone_map = &ToneMap::of(ToneMap::Curve::pq);
  }
  bool operator==(const FrameFormat&) const = default;

  PictureSize size;
  AVPixelFormat pixels;
  bool is_rgb;
  bool is_full_range;
  const ToneMap* tone_map = nullptr;  // for HDR
};

/// Gives green, blue and red for RGB, and otherwise Y, Cb and Cr: in 16 bits for HDR, or else in 8. Rows are padded
/// to whole runs. Planes of bytes, which most video has, go through `Resizer`; swscale takes all other formats.
class PlaneScaler {
 public:
  PlaneScaler(const FrameFormat& format, PictureSize size) : format_(format) {
    const AVPixFmtDescriptor& stored = *av_pix_fmt_desc_get(format.pixels);
    if (format.is_rgb || format.tone_map != nullptr || stored.comp[0].depth != 8 || stored.comp[2].plane != 2) {
      prepare_swscale(size);
      return;
    }
    const PictureSize chroma{AV_CEIL_RSHIFT(format.size.width, stored.log2_chroma_w),
                             AV_CEIL_RSHIFT(format.size.height, stored.log2_chroma_h)};
    for (const PictureSize plane : {format.size, chroma, chroma}) resizers_.emplace_back(plane, size, 1);
  }

  const FrameFormat& format() const { return format_; }

  void scale(const AVFrame& frame) {
    if (swscale_) {
      check(sws_scale(swscale_.get(), frame.data, frame.linesize, 0, frame.height, scaled_->data, scaled_->linesize),
            "a frame cannot be resized");
    }
    for (std::size_t i = 0; i < resizers_.size(); ++i) {
      const BytePlane& plane = resizers_[i].resize(frame.data[i], frame.linesize[i]);
      planes_[i] = {plane.row(0), plane.stride()};
    }
  }

  /// Of the last frame that was scaled.
  template <class Sample>
  PlaneRows<Sample> rows(Index y) const {
    const auto row = [&](const Plane& plane) {
      return reinterpret_cast<const Sample*>(plane.bytes + y * plane.stride);
    };
    return {row(planes_[0]), row(planes_[1]), row(planes_[2])};
  }

 private:
  struct Plane {
    const std::uint8_t* bytes;
    Index stride;
  };

  void prepare_swscale(PictureSize size) {
    const AVPixelFormat yuv = format_.tone_map != nullptr ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV444P;
    const AVPixelFormat output = format_.is_rgb ? AV_PIX_FMT_GBRP : yuv;
    const auto [width, height] = format_.size;
    swscale_.reset(sws_getContext(width, height, format_.pixels, size.width, size.height, output,
                                  SWS_BILINEAR | SWS_ACCURATE_RND, nullptr, nullptr, nullptr));
    if (!swscale_) {
      throw Error("{}x{} frames of {} cannot be resized to {}x{}", width, height, av_get_pix_fmt_name(format_.pixels),
                  size.width, size.height);
    }
    // The same range in and out: swscale would otherwise squeeze grey, which it takes to be full range.
    const int* unused = sws_getCoefficients(SWS_CS_DEFAULT);
    if (!format_.is_rgb) sws_setColorspaceDetails(swscale_.get(), unused, 0, unused, 0, 0, 1 << 16, 1 << 16);
    scaled_ = own(av_frame_alloc());
    scaled_->format = output;
    scaled_->width = static_cast<int>(round_up(size.width, colour_run));
    scaled_->height = size.height;
    check(av_frame_get_buffer(scaled_.get(), 0), "a frame does not fit in memory");
    for (std::size_t i = 0; i < 3; ++i) planes_[i] = {scaled_->data[i], scaled_->linesize[i]};
  }

  FrameFormat format_;
  std::vector<Resizer> resizers_;
  Handle<SwsContext> swscale_;
  Handle<AVFrame> scaled_;
  std::array<Plane, 3> planes_{};
};

}  // namespace lockstep::detail::ffmpeg
