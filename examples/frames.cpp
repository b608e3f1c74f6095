// Shows what lockstep reads from a video, a folder of frames, an image or a mask.
#include <CLI/CLI.hpp>
#include <fstream>
#include <map>

#include "lockstep/io/png.hpp"
#include "lockstep/video.hpp"
#include "support/failure.hpp"

using namespace lockstep;
namespace fs = std::filesystem;

void print_classes(const Mask& mask) {
  std::map<int, Index> pixels;
  for (const int number : mask.classes) ++pixels[number];
  std::string line;
  for (const auto& [number, count] : pixels) line += fmt::format("{}{}:{}", line.empty() ? "" : ",", number, count);
  fmt::print("{}\n", line);
}

void write_ppm(const fs::path& path, PictureView picture) {
  std::ofstream file(path, std::ios::binary);
  file << fmt::format("P6\n{} {}\n255\n", picture.size.width, picture.size.height);
  for (Index y = 0; y < picture.size.height; ++y) {
    file.write(reinterpret_cast<const char*>(picture.row(y)), picture.size.row_bytes());
  }
  if (!file.flush()) throw Error("cannot write {}", path.string());
}

/// The files' names sort in the order in which the frames were asked for.
void write_frames(const VideoSource& video, const std::vector<Index>& frames, const fs::path& folder) {
  std::map<Index, std::vector<std::size_t>> places;
  for (std::size_t place = 0; place < frames.size(); ++place) places[frames[place]].push_back(place);
  fs::create_directories(folder);
  video.read(distinct_frames(frames), video.info().size, [&](Index frame, PictureView picture) {
    for (const std::size_t place : places[frame])
      write_ppm(folder / fmt::format("{:06}-frame{}.ppm", place, frame), picture);
  });
}

/// Up to 48 of the frames, evenly spaced, eight to a row.
void write_sheet(const VideoSource& video, const std::vector<Index>& frames, const fs::path& path) {
  std::vector<Index> shown(std::min<std::size_t>(frames.size(), 48));
  for (std::size_t i = 0; i < shown.size(); ++i) shown[i] = frames[i * frames.size() / shown.size()];
  const PictureSize cell = resized_size(video.info().size, {}, {.short_side = 120});
  const Index columns = std::min<Index>(std::ssize(shown), 8);
  Picture sheet{PictureSize::checked(columns * cell.width, ceil_div(std::ssize(shown), columns) * cell.height)};
  Index drawn = 0;
  video.read(shown, cell, [&](Index /*frame*/, PictureView picture) {
    const auto [row, column] = std::div(drawn++, columns);
    sheet.paste(picture, column * cell.width, row * cell.height);
  });
  write_png(path, sheet.rgb.data(), sheet.size.width, sheet.size.height);
}

int main(int argc, char** argv) try {
  fs::path file, out, sheet;
  std::vector<Index> frames;
  bool is_mask = false;
  CLI::App app("Shows what lockstep reads from a video, a folder of frames, an image or a mask.");
  app.add_option("FILE", file)->required();
  app.add_option("--out", out, "Write the frames into this folder, as PPM");
  app.add_option("--indices", frames, "Only these frames, counted from 0")->delimiter(',');
  app.add_option("--sheet", sheet, "Draw a contact sheet, as PNG");
  app.add_flag("--mask", is_mask, "Print a mask's class:pixels,...");
  CLI11_PARSE(app, argc, argv);
  av_log_set_level(AV_LOG_QUIET);

  if (is_mask) {
    print_classes(read_mask(file));
    example::flush_output();
    return 0;
  }
  const Picture image = read_still_image(file).value_or(Picture{});
  const auto video =
      image.rgb.empty() ? open_video(file) : std::make_shared<MemoryVideo>(file.string(), image.rgb, image.size, 1);
  const VideoInfo& info = video->info();
  if (frames.empty()) frames = every_frame(info.timeline);
  if (!out.empty()) write_frames(*video, frames, out);
  if (!sheet.empty()) write_sheet(*video, distinct_frames(frames), sheet);
  fmt::print("{}: {} frames of {}x{}, {:.2f} s\n", printable(info.name), info.timeline.frames(), info.size.width,
             info.size.height, info.timeline.seconds());
  example::flush_output();
} catch (const std::exception& error) {
  return example::fail("frames", error);
}
