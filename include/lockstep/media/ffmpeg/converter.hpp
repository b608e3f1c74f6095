// From a decoded frame to an upright RGB picture of a given size.
#pragma once

#include <memory>
#include <vector>

#include "lockstep/media/ffmpeg/plane_scaler.hpp"
#include "lockstep/media/orientation.hpp"

namespace lockstep::detail::ffmpeg {

/// The planes are resized first, so only the pixels that remain are converted and turned.
class Converter {
 public:
  Converter(PictureSize size, Orientation orientation)
      : orientation_(orientation),
        stored_(orientation.turn(size)),
        rgb_(to_size(size.bytes() + 3 * colour_run)),  // a row's last run spills into the next row
        upright_{orientation.is_upright() ? PictureSize{} : size} {}

  /// Valid until the next call.
  PictureView convert(const AVFrame& frame) {
    const FrameFormat format(frame);
    if (!scaler_ || scaler_->format() != format) scaler_ = std::make_unique<PlaneScaler>(format, stored_);
    scaler_->scale(frame);
    const ColourMatrix matrix(luma_weights(frame.colorspace), format.is_full_range);
    const ByteConverter bytes(matrix);
    for (Index y = 0; y < stored_.height; ++y) {
      std::uint8_t* out = rgb_.data() + y * stored_.row_bytes();
      if (format.is_rgb) {
        pack_gbr_row(scaler_->rows<std::uint8_t>(y), stored_.width, out);
      } else if (format.tone_map != nullptr) {
        convert_hdr_row(scaler_->rows<std::uint16_t>(y), stored_.width, matrix, *format.tone_map,
                        frame.color_primaries != AVCOL_PRI_BT709, out);
      } else {
        bytes.convert(scaler_->rows<std::uint8_t>(y), stored_.width, out);
      }
    }
    if (orientation_.is_upright()) return {rgb_.data(), stored_};
    orientation_.apply<3>(rgb_.data(), stored_, upright_.rgb.data());
    return upright_.view();
  }

 private:
  Orientation orientation_;
  PictureSize stored_;
  std::unique_ptr<PlaneScaler> scaler_;
  std::vector<std::uint8_t> rgb_;
  Picture upright_;
};

}  // namespace lockstep::detail::ffmpeg
