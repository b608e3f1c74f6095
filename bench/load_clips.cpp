// Times the loader on every AVI and MP4 under a folder. A clip is 16 frames, every second one from a random start,
// scaled to 171x128, as 8-bit RGB. Prints one JSON line.
#include <CLI/CLI.hpp>

#include "lockstep/run/stopwatch.hpp"
#include "lockstep/video.hpp"

using namespace lockstep;
namespace fs = std::filesystem;

double seconds_for(auto work) {
  const detail::Stopwatch watch;
  work();
  return watch.seconds();
}

void run_epochs(Loader& loader, Index count) {
  for (Index epoch = 0; epoch < count; ++epoch) {
    loader.start(epoch);
    while (loader.next() != nullptr) continue;
  }
}

int main(int argc, char** argv) try {
  fs::path folder;
  bool cached = false;
  CacheOptions cache{.memory_bytes = Index{8} << 30};
  Index epochs = 3;
  CLI::App app("Times the loader on every AVI and MP4 under a folder.");
  app.add_option("FOLDER", folder)->required();
  app.add_option("--epochs", epochs, "Passes over the videos to time")->check(CLI::PositiveNumber);
  auto* cached_flag = app.add_flag("--cached", cached, "Fill the cache of resized frames first");
  app.add_option("--cache-folder", cache.folder, "Cache on disk in place of memory")->needs(cached_flag);
  CLI11_PARSE(app, argc, argv);
  av_log_set_level(AV_LOG_QUIET);
  if (!cached || !cache.folder.empty()) cache.memory_bytes = 0;

  const PictureSize size{171, 128};
  Videos videos{.class_names = {"any"}, .options = {.stride = 2, .flip = false, .cache = cache, .stretch_to = size}};
  std::vector<fs::path> paths;
  std::copy_if(fs::recursive_directory_iterator(folder), {}, std::back_inserter(paths),
               [](const fs::path& path) { return path.extension() == ".avi" || path.extension() == ".mp4"; });
  if (paths.empty()) throw Error("{} has no AVI or MP4 files", folder.string());
  std::ranges::sort(paths);
  const double index_seconds = seconds_for([&] {
    for (const fs::path& path : paths) videos.train.add(open_video(path), 0);
  });

  for (Index i = 0; cached && i < videos.train.size(); ++i) {
    const auto& video = videos.train.video(i);
    videos.cache->read(video, every_frame(video->info().timeline), size, [](Index, PictureView) {});
  }
  Loader loader(videos, videos.train, {.frames = 16, .height = size.height, .width = size.width, .batch = 8});
  const double seconds = seconds_for([&] { run_epochs(loader, epochs); });
  fmt::print("{{\"loader\": \"{}\", \"clips_per_second\": {:.1f}, \"index_seconds\": {:.2f}}}\n",
             cached ? "lockstep-cached" : "lockstep", static_cast<double>(epochs * videos.train.size()) / seconds,
             index_seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
