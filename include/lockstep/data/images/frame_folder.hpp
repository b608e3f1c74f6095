// A folder of numbered images as a video.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/data/image_readers.hpp"
#include "lockstep/data/images/frame_names.hpp"
#include "lockstep/data/images/image_stamp.hpp"
#include "lockstep/data/layouts/open_data_set.hpp"
#include "lockstep/media/content_digest.hpp"
#include "lockstep/media/images/decode_image.hpp"

namespace lockstep {

namespace detail {

class FrameFolder : public VideoSource {
 public:
  struct Frame {
    std::string name;
    ImageStamp stamp;
  };

  FrameFolder(VideoInfo info, std::filesystem::path folder, std::vector<Frame> frames, ImageDecoder other_formats)
      : VideoSource(std::move(info)),
        folder_(std::move(folder)),
        frames_(std::move(frames)),
        other_formats_(other_formats) {}

  void check_unchanged(std::span<const Index> frames) const override {
    for (const Index number : frames) {
      const Frame& frame = frames_.at(to_size(number));
      const std::filesystem::path path = folder_ / frame.name;
      naming(path, [&] { frame.stamp.check(path); });
    }
  }

 private:
  void decode(std::span<const Index> frames, PictureSize /*size*/, const FrameSink& sink) const override {
    for (const Index number : frames) {
      const Frame& frame = frames_[to_size(number)];
      const std::filesystem::path path = folder_ / frame.name;
      const Picture picture = naming(path, [&] {
        const std::string bytes = frame.stamp.read(path);
        return is_jpeg_or_png(bytes) ? decode_picture(bytes) : other_formats_(path, bytes);
      });
      sink(number, picture.view());
    }
  }

  std::filesystem::path folder_;
  std::vector<Frame> frames_;
  ImageDecoder other_formats_;
};

/// The frame's size as displayed. The header of a JPEG or PNG file tells whether all of it is there. Others are
/// decoded.
inline PictureSize check_frame(const Path& path, std::string_view bytes, bool verify, ImageDecoder other_formats) {
  if (!bytes.empty() && !is_jpeg_or_png(bytes)) return other_formats(path, bytes).size;
  return verify ? decode_picture(bytes).size : image_header(bytes).shown();
}

LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_frames(const std::filesystem::path& folder,
                                                                 const VideoOptions& options,
                                                                 ImageDecoder other_formats) {
  return naming(folder, [&] {
    const std::vector<std::string> names = frame_names(folder);
    VideoInfo info{folder.string(), {}, Timeline(std::ssize(names), options.folder_fps)};
    std::vector<FrameFolder::Frame> frames;
    frames.reserve(names.size());
    Digest version;
    for (const std::string& name : names) {
      naming(name, [&] {
        const LocalFile file(folder / name);
        const std::string bytes = file.contents();
        const PictureSize size = check_frame(folder / name, bytes, options.verify, other_formats);
        if (frames.empty()) info.size = size;
        frames.push_back({name, {file, bytes}});
        version.add(static_cast<Index>(frames.back().stamp.contents()));
      });
    }
    info.version = std::filesystem::canonical(folder).string() + version.hex();
    info.digest = content_digest(folder);
    return std::make_shared<FrameFolder>(std::move(info), absolute(folder), std::move(frames), other_formats);
  });
}

}  // namespace detail

LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_frame_folder(const std::filesystem::path& folder,
                                                                       const VideoOptions& options) {
  return detail::open_frames(folder, options, [](const std::filesystem::path&, std::string_view) -> Picture {
    throw Error("not a JPEG or PNG image: frames in other formats need FFmpeg, through lockstep/video.hpp");
  });
}

LOCKSTEP_COMPILED Videos open_frame_folders(const std::filesystem::path& path, const VideoOptions& options) {
  return detail::open_data_set(path, options, [](const std::filesystem::path& video, const VideoOptions& how) {
    if (std::filesystem::is_regular_file(video)) {
      throw Error("{}: not a folder of frames: video files need open_videos of lockstep/video.hpp", video.string());
    }
    return open_frame_folder(video, how);
  });
}

}  // namespace lockstep
