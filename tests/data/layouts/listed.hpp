// Writes tiny data sets of frame folders, and says in one line how they were read.
#pragma once

#include <string>

#include "lockstep/data/image_readers.hpp"
#include "media/image_files.hpp"

namespace lockstep::test {

/// A picture that no other name gives, so that it is nobody's copy.
inline std::string png_for(const std::string& name) {
  const std::string digest = detail::Digest().add(name).hex();
  return png_file({16, 1}, grey_png, 8, digest);
}

inline void write_clips(std::initializer_list<fs::path> folders, int frames = 1) {
  for (const fs::path& folder : folders) {
    for (int frame = 1; frame <= frames; ++frame) {
      write_file("data" / folder / fmt::format("{}.png", frame), png_for(folder.string()));
    }
  }
}

/// Stands in for FFmpeg: any file that is not empty is a video of one frame.
inline std::shared_ptr<const VideoSource> open_any(const fs::path& path, const VideoOptions& options) {
  static constexpr std::array<std::uint8_t, 3> pixel{};
  if (!fs::is_regular_file(path)) return open_frame_folder(path, options);
  if (fs::is_empty(path)) throw Error("{}: the file is empty", path.string());
  return std::make_shared<MemoryVideo>(path.string(), pixel, PictureSize{1, 1}, 25);
}

inline void write_videos(std::initializer_list<fs::path> files) {
  for (const fs::path& file : files) write_file("data" / file, png_for(file.string()));
}

inline Videos opened(const fs::path& path = "data", const VideoOptions& options = {}) {
  return detail::open_data_set(path, options, open_any);
}

/// `name=class` for each video, with a bar after each set.
inline std::string listed(const fs::path& path = "data", const VideoOptions& options = {}) {
  const Videos videos = opened(path, options);
  std::string text;
  for (const VideoSet* set : {&videos.train, &videos.validation, &videos.test}) {
    for (Index i = 0; i < set->size(); ++i) {
      const std::string& name = videos.class_names.at(static_cast<std::size_t>(set->label(i)));
      text += fmt::format("{}={} ", fs::path(set->name(i)).stem().string(), name);
    }
    text += '|';
  }
  return text;
}

inline void check_data_refused(std::initializer_list<std::string_view> parts) {
  check_refused([] { listed(); }, parts);
}

inline void check_list_refused(const fs::path& name, std::string_view text,
                               std::initializer_list<std::string_view> parts) {
  CAPTURE(text);
  write_file("data" / name, text);
  check_data_refused(parts);
}

inline bool says(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace lockstep::test
