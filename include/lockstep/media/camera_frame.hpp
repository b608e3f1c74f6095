// A frame in a host's own memory, and how it becomes RGB of another size.
#pragma once

#include "lockstep/media/colour.hpp"
#include "lockstep/media/resize.hpp"

namespace lockstep {

/// NV12 is a plane of luma, and one of Cb, Cr pairs at half the width and height, rounded up.
enum class PixelFormat { rgb, bgr, nv12 };

/// Borrows its pixels.
struct CameraFrame {
  double seconds = 0;  ///< on any clock that does not go back
  PixelFormat format = PixelFormat::rgb;
  PictureSize size;
  const std::uint8_t* pixels = nullptr;  ///< for NV12, the luma
  Index stride = 0;                      ///< bytes from row to row; 0 if there are no gaps

  // For NV12 only.
  const std::uint8_t* chroma = nullptr;  ///< null if it follows the luma's last row
  Index chroma_stride = 0;               ///< 0 if it is the luma's, or for an odd width without gaps, one more
  LumaWeights colours = bt601;           ///< HD cameras mostly use `bt709`
  bool full_range = false;               ///< luma runs from 0 to 255, not from 16 to 235
};

namespace detail {
inline Index checked_stride(Index given, Index row_bytes) {
  if (given != 0 && given < row_bytes) throw Error("rows of {} bytes cannot lie {} bytes apart", row_bytes, given);
  return std::max(given, row_bytes);
}

/// As for decoded video, the planes are resized first.
inline Picture from_nv12(const CameraFrame& frame, PictureSize size) {
  const PictureSize half{(frame.size.width + 1) / 2, (frame.size.height + 1) / 2};
  const Index stride = checked_stride(frame.stride, frame.size.width), pair_bytes = Index{2} * half.width;
  Resizer luma_resizer(frame.size, size, 1), chroma_resizer(half, size, 2);
  const BytePlane& luma = luma_resizer.resize(frame.pixels, stride);
  const BytePlane& pairs = chroma_resizer.resize(
      frame.chroma ? frame.chroma : frame.pixels + stride * frame.size.height,
      frame.chroma_stride != 0 ? checked_stride(frame.chroma_stride, pair_bytes) : std::max(stride, pair_bytes));
  const ByteConverter converter(ColourMatrix(frame.colours, frame.full_range));
  BytePlane chroma(2, size.width);
  std::vector<std::uint8_t> row(to_size(3 * round_up(size.width, colour_run)));
  Picture picture{size};
  for (Index y = 0; y < size.height; ++y) {
    for (Index i = 0; i < Index{2} * size.width; ++i) chroma.row(i % 2)[i / 2] = pairs.row(y)[i];
    converter.convert({luma.row(y), chroma.row(0), chroma.row(1)}, size.width, row.data());
    std::copy_n(row.data(), size.row_bytes(), picture.row(y));
  }
  return picture;
}
}  // namespace detail

/// The frame as RGB, stretched to `size`.
inline Picture resize(const CameraFrame& frame, PictureSize size) {
  if (!frame.pixels) throw Error("the frame has no pixels");
  const PictureSize own = PictureSize::checked(frame.size.width, frame.size.height);
  if (frame.format == PixelFormat::nv12) return detail::from_nv12(frame, size);
  Picture picture = resize(PictureView{frame.pixels, own, detail::checked_stride(frame.stride, own.row_bytes())}, size);
  for (std::size_t i = 0; frame.format == PixelFormat::bgr && i < picture.rgb.size(); i += 3) {
    std::swap(picture.rgb[i], picture.rgb[i + 2]);
  }
  return picture;
}

}  // namespace lockstep
