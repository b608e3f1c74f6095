// From a decoded frame to an upright RGB picture of a given size.
#pragma once

#include <tuple>
#include <vector>

#include "lockstep/data/ffmpeg/colour.hpp"
#include "lockstep/data/orientation.hpp"

namespace lockstep::detail::ffmpeg {

/// swscale resizes the planes as they are, into padded rows, and only the pixels that remain are converted.
class Converter {
 public:
  Converter(PictureSize size, Orientation orientation)
      : orientation_(orientation), stored_(orientation.turn(size)), upright_{size, {}} {}

  /// Valid until the next call.
  PictureView convert(const AVFrame& frame) {
    const Format format(frame);
    if (const auto input = std::tuple(frame.width, frame.height, format.pixels, format.planes()); input != input_) {
      prepare(frame, format);
      input_ = input;
    }
    check(sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes_->data, planes_->linesize),
          "a frame cannot be resized");
    const ColourMatrix matrix(frame.colorspace, format.is_full_range);
    const ByteConverter bytes(matrix);
    // A row's last run spills into the next row, or into the padding after the last.
    rgb_.resize(to_size(stored_.bytes() + 3 * colour_run));
    for (Index y = 0; y < stored_.height; ++y) {
      std::uint8_t* out = rgb_.data() + y * stored_.row_bytes();
      if (format.is_rgb) {
        pack_gbr_row(rows<std::uint8_t>(y), stored_.width, out);
      } else if (format.tone_map != nullptr) {
        convert_hdr_row(rows<std::uint16_t>(y), stored_.width, matrix, *format.tone_map,
                        frame.color_primaries != AVCOL_PRI_BT709, out);
      } else {
        bytes.convert(rows<std::uint8_t>(y), stored_.width, out);
      }
    }
    if (orientation_.is_upright()) return {rgb_.data(), stored_};
    upright_.rgb.resize(to_size(stored_.bytes()));
    orientation_.apply<3>(rgb_.data(), stored_, upright_.rgb.data());
    return upright_.view();
  }

 private:
  struct Format {
    explicit Format(const AVFrame& frame) : pixels(static_cast<AVPixelFormat>(frame.format)) {
      const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(pixels);
      is_rgb = (descriptor.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
      const bool is_grey = descriptor.nb_components <= 2;
      is_full_range = frame.color_range == AVCOL_RANGE_JPEG || (is_grey && frame.color_range != AVCOL_RANGE_MPEG);
      // The "yuvj" formats are the plain ones at full range, and swscale prints a warning for them.
      if (const std::string_view name = descriptor.name; name.starts_with("yuvj")) {
        pixels = av_get_pix_fmt(fmt::format("yuv{}", name.substr(4)).c_str());
        is_full_range = true;
      }
      if (frame.color_trc == AVCOL_TRC_ARIB_STD_B67) tone_map = &ToneMap::of(ToneMap::Curve::hlg);
      if (frame.color_trc == AVCOL_TRC_SMPTE2084) tone_map = &ToneMap::of(ToneMap::Curve::pq);
    }

    AVPixelFormat planes() const {
      return is_rgb ? AV_PIX_FMT_GBRP : tone_map != nullptr ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV444P;
    }

    AVPixelFormat pixels;
    bool is_rgb;
    bool is_full_range;
    const ToneMap* tone_map = nullptr;
  };

  void prepare(const AVFrame& frame, const Format& format) {
    scaler_.reset(sws_getContext(frame.width, frame.height, format.pixels, stored_.width, stored_.height,
                                 format.planes(), SWS_BILINEAR | SWS_ACCURATE_RND, nullptr, nullptr, nullptr));
    if (!scaler_) {
      throw Error("{}x{} frames of {} cannot be resized to {}x{}", frame.width, frame.height,
                  av_get_pix_fmt_name(format.pixels), stored_.width, stored_.height);
    }
    // The same range in and out: swscale would otherwise squeeze grey, which it takes to be full range.
    const int* unused = sws_getCoefficients(SWS_CS_DEFAULT);
    if (!format.is_rgb) sws_setColorspaceDetails(scaler_.get(), unused, 0, unused, 0, 0, 1 << 16, 1 << 16);
    planes_ = own(av_frame_alloc());
    planes_->format = format.planes();
    planes_->width = static_cast<int>(round_up(stored_.width, colour_run));
    planes_->height = stored_.height;
    check(av_frame_get_buffer(planes_.get(), 0), "a frame does not fit in memory");
  }

  template <class Sample>
  PlaneRows<Sample> rows(Index y) const {
    const auto row = [&](int plane) {
      return reinterpret_cast<const Sample*>(planes_->data[plane] + y * planes_->linesize[plane]);
    };
    return {row(0), row(1), row(2)};
  }

  Orientation orientation_;
  PictureSize stored_;
  std::tuple<int, int, AVPixelFormat, AVPixelFormat> input_{};  // what the scaler was made for
  Handle<SwsContext> scaler_;
  Handle<AVFrame> planes_;
  std::vector<std::uint8_t> rgb_;
  Picture upright_;
};

}  // namespace lockstep::detail::ffmpeg
