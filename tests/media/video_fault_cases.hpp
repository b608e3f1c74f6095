// Video files that are cut short, damaged, changed, or not what they seem.
#pragma once

#include <sys/stat.h>

#include "media/studio.hpp"

namespace lockstep::test {

TEST_CASE_FIXTURE(Studio, "a file that was cut short is refused") {
  ffmpeg("-i " + encode("a.mp4", h264) +
         " -c copy -movflags faststart b.mp4 -c copy a.mkv -c copy -live 1 b.mkv "
         "-c copy a.ts -c copy -bsf:v h264_mp4toannexb a.avi -c copy a.flv");
  for (const std::string file : {"a.mp4", "b.mp4", "a.mkv", "b.mkv", "a.ts", "a.avi", "a.flv"}) {
    const std::string whole = contents(file);
    for (const std::size_t percent : {62U, 78U, 93U}) {
      write_file("cut-" + file, whole.substr(0, whole.size() * percent / 100));
      check_refused([&] { open_video("cut-" + file); }, {"cut-" + file, "truncated"});
    }
  }
  write_file("trailer.mp4", contents("a.mp4") + "appended by a camera");
  check_cards("trailer.mp4");
}

TEST_CASE_FIXTURE(Studio, "damage inside a file is found when it is read, or on opening if asked") {
  for (const std::string& file : {encode("a.mov", h264), encode("b.mov", mpeg4)}) {
    std::string bytes = contents(file);
    write_file(file, bytes.replace((bytes.find("mdat") + bytes.find("moov")) / 2, 60, 60, '\x55'));
    check_refused([&] { read_pictures(*open_video(file), numbers_below(length), {8, 8}); }, {file, "damaged"});
    check_refused([&] { open_video(file, {.verify = true}); }, {file, "damaged"});
  }
}

TEST_CASE_FIXTURE(Studio, "a path is only ever one local file") {
  encode("a.ts", h264);
  write_file("list.mp4", "ffconcat version 1.0\nfile a.ts\n");
  write_file("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.ts\n#EXT-X-ENDLIST\n");
  write_file("page.mp4", "<html>Not found</html>");
  for (const char* file : {"list.mp4", "list.m3u8", "page.mp4"})
    check_refused([&] { open_video(file); }, {file, "not a video"});
  check_refused([] { open_video("concat:a.ts|a.ts"); }, {"No such file"});
  fs::copy("a.ts", "concat:%d.ts");
  check_cards("concat:%d.ts");
  ::mkfifo("pipe.mp4", 0600);
  check_refused([] { open_video("pipe.mp4"); }, {"pipe.mp4", "not a regular file"});
  write_file("huge.y4m", "YUV4MPEG2 W9000 H9000 F25:1 C420jpeg\nFRAME\n");
  check_refused([] { open_video("huge.y4m"); }, {"huge.y4m", "9000x9000", "limit"});
  CHECK(av_log_get_level() == AV_LOG_FATAL);
}

TEST_CASE_FIXTURE(Studio, "a changed file is noticed, by the disk cache and in a run") {
  const auto first_pixels = [](const CacheOptions& cache) {
    const Videos videos = open_videos("data", {.cache = cache});
    Loader loader(videos, videos.train, {.frames = 4, .height = 20, .width = 20});
    loader.start(0);
    return loader.next()->pixels;
  };
  fs::create_directories("data/x");
  fs::create_directories("data/y");
  encode("data/y/b.mp4", h264);
  const auto video = open_video(encode("data/x/a.mp4", h264));
  const auto before = first_pixels({.folder = "cache"});
  CHECK(before == first_pixels({.memory_bytes = 0}));
  CHECK(before == first_pixels({.folder = "cache"}));
  encode("data/x/a.mp4", h264 + "-vf vflip");
  CHECK(first_pixels({.folder = "cache"}) != before);
  check_refused([&] { read_pictures(*video, {0}, {8, 8}); }, {"a.mp4", "changed"});
}

TEST_CASE_FIXTURE(Studio, "a cached file that is overwritten is noticed, even with its size and time kept") {
  const std::string other = contents(encode("b.y4m", "-pix_fmt yuv444p -vf vflip"));
  const auto video = open_video(encode("a.y4m", "-pix_fmt yuv444p"));
  FrameCache cache({.folder = "cache"});
  const auto first_byte = [&](const std::shared_ptr<const VideoSource>& source) {
    int byte = -1;
    cache.read(source, std::array<Index, 1>{0}, {8, 8}, [&](Index, PictureView picture) { byte = *picture.row(0); });
    return byte;
  };
  const int before = first_byte(video);
  fs::permissions("a.y4m", fs::perms::owner_all);
  CHECK(first_byte(video) == before);
  overwrite_keeping_time("a.y4m", other);
  check_refused([&] { first_byte(video); }, {"a.y4m", "changed"});
  CHECK(first_byte(open_video("a.y4m")) != before);
}

}  // namespace lockstep::test
