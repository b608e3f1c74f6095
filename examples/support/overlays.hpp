// Writes images and videos, tinted by the class of each pixel. Built without FFmpeg, it takes images only.
#pragma once

#include <set>

#include "flags.hpp"
#include "lockstep/image.hpp"
#include "lockstep/infer/segmenter.hpp"
#include "lockstep/io/png.hpp"
#include "lockstep/io/text.hpp"
#ifdef LOCKSTEP_WITH_FFMPEG
#include "lockstep/video.hpp"
#endif

namespace example {

/// Writes `NAME.png` or `NAME.mp4`, and returns its path.
inline std::string write_overlay(const Segmenter& segmenter, const std::filesystem::path& file,
                                 const std::string& name) {
  if (is_image_file(file)) {
    const Picture tinted = segmenter.overlay(read_image(file).view(), file.string());
    write_png(name + ".png", tinted.rgb.data(), tinted.size.width, tinted.size.height);
    return name + ".png";
  }
#ifdef LOCKSTEP_WITH_FFMPEG
  av_log_set_level(AV_LOG_QUIET);  // lockstep's errors name the cause
  const auto video = open_video(file);
  const Timeline& timeline = video->info().timeline;
  VideoWriter writer(name + ".mp4", video->info().size);
  video->read(every_frame(timeline), video->info().size, [&](Index frame, PictureView picture) {
    writer.add(segmenter.overlay(picture, file.string()).view(), timeline.start(frame + 1) - timeline.start(frame));
  });
  writer.finish();
  return name + ".mp4";
#else
  throw Error("{}: not a JPEG or PNG file, and this program was built without FFmpeg", file.string());
#endif
}

/// The overlay of `a.jpg` is `folder/a.jpg.png`.
inline void write_overlays(const Segmenter& segmenter, const std::vector<std::filesystem::path>& files,
                           const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (std::set<std::string> taken; const auto& file : files) {
    names.push_back(folder / (absolute(file) / "").lexically_normal().parent_path().filename());
    if (!taken.insert(names.back()).second) throw Error("two files would both be written as {}", names.back());
  }
  create_directories(folder);
  for (std::size_t i = 0; i < files.size(); ++i) say(printable(write_overlay(segmenter, files[i], names[i])));
}

}  // namespace example
