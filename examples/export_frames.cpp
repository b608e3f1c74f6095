// Exports a data set as folders of JPEG frames, with the lists that `open_frame_folders` reads.
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

#include <CLI/CLI.hpp>

#include "lockstep/video.hpp"
#include "support/failure.hpp"

using namespace lockstep;
namespace fs = std::filesystem;

/// Returns the number of frames written.
Index export_video(const VideoSource& video, const VideoOptions& options, int quality, const fs::path& folder) {
  const std::vector<Index> frames = window_frames(video.info().timeline, options, limits::frames, 0);
  Picture jpeg{resized_size(video.info().size, video.info().size, options)};
  fs::create_directories(folder);
  std::size_t written = 0;
  video.read(distinct_frames(frames), jpeg.size, [&](Index frame, PictureView picture) {
    picture.copy_to(jpeg.rgb.data());
    while (written < frames.size() && frames[written] == frame) {
      const fs::path path = folder / fmt::format("{:06}.jpg", ++written);
      if (stbi_write_jpg(path.c_str(), jpeg.size.width, jpeg.size.height, 3, jpeg.rgb.data(), quality) == 0) {
        throw Error("cannot write {}", path.string());
      }
    }
  });
  return std::ssize(frames);
}

void write_text(const fs::path& path, const std::string& text) {
  write_atomically(path, [&](std::ostream& file) { file << text; });
}

int main(int argc, char** argv) try {
  fs::path data, out;
  VideoOptions options;
  int quality = 90;
  CLI::App app("Exports a data set as folders of JPEG frames.");
  app.add_option("DATA", data)->required();
  app.add_option("--out", out, "A new or empty folder")->required();
  app.add_option("--fps", options.fps, "Frames for each second of video")->capture_default_str();
  app.add_option("--short-side", options.short_side, "Resize the frames");
  app.add_option("--quality", quality, "JPEG quality")->check(CLI::Range(1, 100))->capture_default_str();
  app.add_option("--split", options.split, "Which of UCF101's official lists");
  app.add_option("--limit", options.limit, "At most so many videos of each set");
  app.add_flag("--skip-unreadable", options.skip_unreadable, "Leave out videos that cannot be read");
  CLI11_PARSE(app, argc, argv);
  av_log_set_level(AV_LOG_QUIET);

  if (fs::exists(out) && !fs::is_empty(out)) throw Error("{} is not empty", out.string());
  const Videos videos = open_videos(data, options);
  fs::create_directories(out);
  std::string labels;
  for (const std::string& name : videos.class_names) labels += name + '\n';
  write_text(out / "label.txt", labels);
  write_text(out / "fps.txt", fmt::format("{}\n", options.fps));
  // train.txt comes last, so that an interrupted export is not taken for a whole one.
  for (const auto& [name, set] :
       {std::pair{"test", &videos.test}, {"val", &videos.validation}, {"train", &videos.train}}) {
    std::string list;
    for (Index i = 0; i < set->size(); ++i) {
      const auto folder = fmt::format("frames/{}_{:06}_{}", name, i, fs::path(set->name(i)).stem().string());
      const Index count = export_video(*set->video(i), options, quality, out / folder);
      list += fmt::format("{} {} {}\n", folder, set->label(i), count);
    }
    if (!list.empty()) write_text(out / fmt::format("{}.txt", name), list);
  }
  fmt::print("{}\n", videos.summary());
} catch (const std::exception& error) {
  return example::fail("export_frames", error);
}
