// Exports a data set as folders of JPEG frames, with the lists that `open_frame_folders` reads.
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

#include <CLI/CLI.hpp>
#include <cstring>

#include "lockstep/data/layouts/class_names.hpp"
#include "lockstep/video.hpp"
#include "support/failure.hpp"

using namespace lockstep;
namespace fs = std::filesystem;

void write_text(const fs::path& path, const std::string& text) {
  write_atomically(path, [&](std::ostream& file) { file << text; });
}

/// Through a stream, since stb's own writer does not notice a full disk.
void write_jpeg(const fs::path& path, const Picture& picture, int quality) {
  std::ofstream file(path, std::ios::binary);
  const auto append = [](void* to, void* bytes, int count) {
    static_cast<std::ofstream*>(to)->write(static_cast<const char*>(bytes), count);
  };
  const auto [width, height] = picture.size;
  if (stbi_write_jpg_to_func(append, &file, width, height, 3, picture.rgb.data(), quality) == 0 || !file.flush()) {
    throw Error("cannot write {}", path.string());
  }
}

/// Writes one video of a set, and its frames' labels if it has them. Returns the number of frames written.
Index export_video(const Videos& videos, const VideoSet& set, Index i, int quality, const fs::path& folder) {
  const VideoInfo& info = set.video(i)->info();
  const std::vector<Index> frames = window_frames(info.timeline, videos.options, limits::frames, 0);
  Picture jpeg{resized_size(info.size, info.size, videos.options)};
  fs::create_directories(folder);
  std::size_t written = 0;
  std::string labels;
  set.video(i)->read(distinct_frames(frames), jpeg.size, [&](Index frame, PictureView picture) {
    picture.copy_to(jpeg.rgb.data());
    const int label = set.label(i, frame);
    while (written < frames.size() && frames[written] == frame) {
      write_jpeg(folder / fmt::format("{:06}.jpg", ++written), jpeg, quality);
      labels += (label == unlabelled ? "-" : videos.class_names.data()[label]) + '\n';
    }
  });
  if (!set.frame_labels(i).empty()) write_text(folder.string() + ".labels", labels);
  return std::ssize(frames);
}

/// The lines of label.txt. A name that it would not give back as it is would shift or change the labels.
std::string label_lines(const std::vector<std::string>& names) {
  std::string lines;
  for (const std::string& name : names) {
    if (!detail::fits_on_a_line(name)) {
      throw Error("label.txt cannot hold the class \"{}\": rename it to one line of UTF-8 with no spaces around it",
                  printable(name));
    }
    lines += name + '\n';
  }
  return lines;
}

/// The number tells the folders apart. The video's name only helps people, so it loses what a list cannot hold.
std::string folder_name(std::string_view set, Index number, const fs::path& video) {
  constexpr std::size_t longest = 200;  // file systems take names of 255 bytes
  std::string stem = video.stem().string();
  std::ranges::replace_if(
      stem, [](unsigned char byte) { return byte <= ' ' || std::strchr("\"\\,;", byte) != nullptr; }, '_');
  return fmt::format("frames/{}_{:06}_{}", set, number,
                     stem.size() <= longest && detail::fits_on_a_line(stem) ? stem : "");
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
  app.add_option("--split", options.split, "Which of UCF101's or HMDB51's official lists");
  app.add_option("--limit", options.limit, "At most so many videos of each set");
  app.add_flag("--skip-unreadable", options.skip_unreadable, "Leave out videos that cannot be read");
  CLI11_PARSE(app, argc, argv);
  av_log_set_level(AV_LOG_QUIET);

  if (fs::exists(out) && !fs::is_empty(out)) throw Error("{} is not empty", out.string());
  const Videos videos = open_videos(data, options);
  const std::string labels = label_lines(videos.class_names);
  fs::create_directories(out);
  write_text(out / "label.txt", labels);
  write_text(out / "fps.txt", fmt::format("{}\n", options.fps));
  // train.txt comes last, so that an interrupted export is not taken for a whole one.
  for (const auto& [name, set] :
       {std::pair{"test", &videos.test}, {"val", &videos.validation}, {"train", &videos.train}}) {
    std::string list;
    for (Index i = 0; i < set->size(); ++i) {
      const std::string folder = folder_name(name, i, set->name(i));
      const Index count = export_video(videos, *set, i, quality, out / folder);
      list += fmt::format("{} {} {}\n", folder, set->label(i), count);
    }
    if (!list.empty()) write_text(out / fmt::format("{}.txt", name), list);
  }
  fmt::print("{}\n", videos.summary());
  example::flush_output();
} catch (const std::exception& error) {
  return example::fail("export_frames", error);
}
