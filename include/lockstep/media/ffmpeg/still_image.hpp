// Decodes images that are neither JPEG nor PNG: BMP, WebP, TIFF and whatever else the linked FFmpeg knows.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

#include "lockstep/media/ffmpeg/converter.hpp"
#include "lockstep/media/ffmpeg/decoder.hpp"
#include "lockstep/media/ffmpeg/video_file.hpp"
#include "lockstep/media/images/image_header.hpp"

namespace lockstep::detail::ffmpeg {

/// FFmpeg tells an image's format by its first bytes, and names it after its codec, as in `bmp_pipe`. It misses TGA
/// and PAM, which go by their extensions. SVG is left out, since a drawing can refer to other files.
inline AVCodecID image_codec(const std::filesystem::path& path, std::string_view bytes) {
  constexpr std::size_t probed_bytes = 2048;
  std::string start(bytes.substr(0, probed_bytes));
  AVProbeData probe{.filename = "", .buf = nullptr, .buf_size = static_cast<int>(start.size()), .mime_type = nullptr};
  start.append(AVPROBE_PADDING_SIZE, '\0');
  probe.buf = reinterpret_cast<unsigned char*>(start.data());
  const AVInputFormat* format = av_probe_input_format(&probe, /*is_opened=*/1);
  std::string name = format != nullptr ? format->name : "";
  if (!name.ends_with("_pipe") || name == "svg_pipe") {
    const std::string extension = lower_case(path.extension().string());
    return extension == ".tga" ? AV_CODEC_ID_TARGA : extension == ".pam" ? AV_CODEC_ID_PAM : AV_CODEC_ID_NONE;
  }
  name.resize(name.rfind('_'));
  const AVCodecDescriptor* codec = avcodec_descriptor_get_by_name(name == "j2k" ? "jpeg2000" : name.c_str());
  return codec != nullptr ? codec->id : AV_CODEC_ID_NONE;
}

/// A TIFF file's first directory is a count and 12-byte entries, and then the place of the next page's, or 0.
inline bool has_more_pages(std::string_view tiff) {
  const ByteOrder order = tiff.starts_with("II") ? ByteOrder::little : ByteOrder::big;
  const Index directory = number_at(tiff, 4, 4, order);
  return number_at(tiff, directory + 2 + 12 * number_at(tiff, directory, 2, order), 4, order) != 0;
}

/// After 12 bytes, WebP has chunks of a name, a length and a body that is padded to an even length.
inline Orientation webp_orientation(std::string_view bytes) {
  for (Index at = 12; at + 8 <= std::ssize(bytes);) {
    const Index length = number_at(bytes, at + 4, 4, ByteOrder::little);
    const std::string_view name = bytes.substr(to_size(at), 4), body = bytes.substr(to_size(at + 8), to_size(length));
    if (name == "ANIM") throw Error("an animated WebP file cannot be read: convert it to a video");
    if (name == "EXIF") return exif_orientation(body.substr(body.starts_with(exif_name) ? exif_name.size() : 0));
    at += 8 + round_up(length, 2);
  }
  return {};
}

/// AVIF and HEIF keep their picture in MP4's boxes, as a video of one frame.
inline Picture decode_boxed_image(const std::filesystem::path& path, std::string_view bytes) {
  if (bytes.substr(0, bytes.find("mdat")).find("grid") != std::string_view::npos) {
    throw Error("an AVIF or HEIF image that is made of tiles cannot be read: convert it to JPEG or PNG");
  }
  const auto video = VideoFile::open(path, {});
  if (video->info().timeline.frames() != 1) throw Error("it holds several pictures, not one");
  Picture picture{video->info().size};
  video->read(std::array<Index, 1>{0}, picture.size, [&](Index, PictureView view) { view.copy_to(picture.row(0)); });
  return picture;
}

/// The upright RGB picture of the file at `path`, which holds `bytes`.
inline Picture decode_still_image(const std::filesystem::path& path, std::string_view bytes) {
  if (bytes.size() > 8 && bytes.substr(4, 4) == "ftyp") return decode_boxed_image(path, bytes);
  const auto codec = own(avcodec_parameters_alloc());
  codec->codec_type = AVMEDIA_TYPE_VIDEO;
  codec->codec_id = image_codec(path, bytes);
  if (codec->codec_id == AV_CODEC_ID_NONE)
    throw Error("not an image that this FFmpeg reads: convert it to JPEG or PNG");
  const bool is_tiff = codec->codec_id == AV_CODEC_ID_TIFF, is_webp = codec->codec_id == AV_CODEC_ID_WEBP;
  if (is_tiff && has_more_pages(bytes)) throw Error("the TIFF file has several pages: save each as a file of its own");
  const Orientation orientation = is_tiff ? exif_orientation(bytes) : is_webp ? webp_orientation(bytes) : Orientation{};
  if (is_webp && number_at(bytes, 4, 4, ByteOrder::little) + 8 > std::ssize(bytes)) {
    throw Error("truncated: the WebP file is shorter than its header says");
  }

  const auto packet = own(av_packet_alloc());
  check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "it does not fit in memory");
  std::ranges::copy(bytes, packet->data);
  Picture picture;
  const auto take = [&](const AVFrame& frame) {
    if (is_damaged(frame)) return;
    picture = Picture{orientation.turn(PictureSize::checked(frame.width, frame.height))};
    Converter(picture.size, orientation).convert(frame).copy_to(picture.row(0));
  };
  Decoder decoder(*codec);
  if (!decoder.decode(packet.get(), take) || !decoder.decode(nullptr, take) || picture.rgb.empty()) {
    throw Error("the {} image is damaged, truncated, or of a kind that this FFmpeg cannot decode",
                avcodec_get_name(codec->codec_id));
  }
  return picture;
}

}  // namespace lockstep::detail::ffmpeg
