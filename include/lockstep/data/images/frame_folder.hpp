// A folder of numbered images as a video.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/data/content_digest.hpp"
#include "lockstep/data/image_readers.hpp"
#include "lockstep/data/images/decode_image.hpp"
#include "lockstep/data/layouts/open_data_set.hpp"

namespace lockstep {

namespace detail {

class FrameFolder : public VideoSource {
 public:
  FrameFolder(VideoInfo info, std::filesystem::path folder, std::vector<std::string> names)
      : VideoSource(std::move(info)), folder_(std::move(folder)), names_(std::move(names)) {}

 private:
  void decode(std::span<const Index> frames, PictureSize /*size*/, const FrameSink& sink) const override {
    for (const Index frame : frames) sink(frame, read_image(folder_ / names_[to_size(frame)]).view());
  }

  std::filesystem::path folder_;
  std::vector<std::string> names_;
};

/// The numbered images of a folder, in order. They must be one series.
inline std::vector<std::string> frame_names(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : visible_entries(folder)) {
    if (is_frame(entry)) names.push_back(entry.path().filename().string());
  }
  if (names.empty()) throw Error("the folder has no numbered JPEG or PNG frames");
  const auto pattern = [](std::string name) {
    name.resize(name.rfind('.'));
    std::erase_if(name, is_digit);
    return lower_case(name);
  };
  for (std::size_t i = 1; i < names.size(); ++i) {
    const auto stem = [&](std::size_t at) { return std::string_view(names[at]).substr(0, names[at].rfind('.')); };
    if (pattern(names[i]) == pattern(names[0]) && natural_key(stem(i - 1)) != natural_key(stem(i))) continue;
    throw Error("{} and {} are not frames of one series: keep one series in a folder", names[i - 1], names[i]);
  }
  return names;
}

}  // namespace detail

LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_frame_folder(const std::filesystem::path& folder,
                                                                       const VideoOptions& options) {
  return detail::naming(folder, [&] {
    auto names = detail::frame_names(folder);
    VideoInfo info{folder.string(), {}, Timeline(std::ssize(names), options.folder_fps)};
    detail::Digest version;
    for (const std::string& name : names) {
      detail::naming(name, [&] {
        const detail::LocalFile file(folder / name);
        const std::string bytes = file.contents();
        const detail::ImageHeader header = detail::image_header(bytes);
        if (options.verify) detail::decode_image<std::uint8_t, 3>(bytes, header);
        if (name == names.front()) info.size = header.shown();
        version.add(file.version());
      });
    }
    info.version = std::filesystem::canonical(folder).string() + version.hex();
    info.digest = detail::content_digest(folder);
    return std::make_shared<detail::FrameFolder>(std::move(info), std::filesystem::absolute(folder), std::move(names));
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
