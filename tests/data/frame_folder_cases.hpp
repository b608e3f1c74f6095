// Which files of a folder are its frames, and what happens when they change.
#pragma once

#include "lockstep/data/feature_cache.hpp"
#include "lockstep/data/image_readers.hpp"
#include "lockstep/media/content_digest.hpp"
#include "media/image_files.hpp"

namespace lockstep::test {

/// Makes the folder `clip` of these files, and gives for each of its frames the place of its name in the list.
inline std::vector<int> frames_among(const std::vector<std::string>& names) {
  fs::remove_all("clip");
  for (Index i = 0; const std::string& name : names) write_file("clip/" + name, png_file(card(i++, {2, 2})));
  const auto video = open_frame_folder("clip");
  std::vector<int> places;
  for (const Picture& frame : read_pictures(*video, numbers_below(video->info().timeline.frames()), {2, 2})) {
    places.push_back((frame.rgb.back() - card_colours(0)[3][0]) / 8);
  }
  return places;
}

TEST_CASE_FIXTURE(ScratchDirectory, "optical flow, depth and notes beside the frames are not frames") {
  CHECK(frames_among({"flow_x_1.png", "flow_y_1.png", "img_1.png", "img_2.png"}) == std::vector{2, 3});
  CHECK(frames_among({"v_run_1.png", "v_run_u_1.png", "v_run_v_1.png", "v_run_2.png"}) == std::vector{0, 3});
  CHECK(frames_among({"1.png", "1.depth.png", "1.npy", "2.png", "3.txt"}) == std::vector{0, 3});
  CHECK(frames_among({"depth_2.png", "depth_1.png"}) == std::vector{1, 0});
}

TEST_CASE_FIXTURE(ScratchDirectory, "frames that are named by times are in the order of those") {
  CHECK(frames_among({"0.0.png", "0.04.png", "0.16.png", "0.2.png", "0.24.png", "1.0.png"}) ==
        std::vector{0, 1, 2, 3, 4, 5});
  CHECK(frames_among({"take1.1.png", "take1.9.png", "take1.10.png"}) == std::vector{0, 1, 2});
  CHECK(frames_among({"12-00-58.png", "12-00-59.png", "12-01-00.png"}) == std::vector{0, 1, 2});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a folder with two videos, or with a frame of an unknown kind, is refused") {
  check_refused([] { frames_among({"flow_x_1.png", "flow_y_1.png"}); }, {"flow_x_1.png", "one series"});
  check_refused([] { frames_among({"left_1.png", "right_1.png", "flow_1.png"}); }, {"one series"});
  check_refused([] { frames_among({"cam1_1.png", "cam1_2.png", "cam2_1.png"}); }, {"cam2_1.png", "one series"});
  check_refused([] { frames_among({"1.png", "2.gif", "3.png"}); }, {"2.gif", "named like a frame"});
  check_refused([] { frames_among({"1.png", "2.png.part"}); }, {"2.png.part", "named like a frame"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a digest goes by contents alone") {
  frames_among({"1.png", "2.png"});
  const std::string digest = open_frame_folder("clip")->info().digest;
  CHECK(digest == detail::content_digest("clip"));
  frames_among({"img_07.png", "img_08.png", "notes.txt"});
  CHECK(detail::content_digest("clip") == digest);
  frames_among({"2.png", "1.png"});
  CHECK(detail::content_digest("clip") != digest);

  std::string bytes(1 << 20, 'a');
  write_file("a", bytes);
  write_file("copy", bytes);
  bytes.back() = 'b';
  write_file("b", bytes);
  CHECK(detail::content_digest("a") == detail::content_digest("copy"));
  CHECK(detail::content_digest("a") != detail::content_digest("b"));
  const auto in_memory = [](const char* name, const Picture& frame) {
    return MemoryVideo(name, frame.rgb, frame.size, 1).info().digest;
  };
  CHECK(in_memory("a", card(0)) == in_memory("b", card(0)));
  CHECK(in_memory("a", card(0)) != in_memory("a", card(1)));
}

TEST_CASE_FIXTURE(ScratchDirectory, "a frame that is replaced during a run is noticed, whichever cache holds it") {
  for (const CacheOptions& options : {CacheOptions{.memory_bytes = 0}, {}, {.memory_bytes = 0, .folder = "cache"}}) {
    frames_among({"1.png", "2.png"});
    const auto video = open_frame_folder("clip");
    FrameCache frames(options);
    const auto last_byte = [&](const std::shared_ptr<const VideoSource>& source) {
      int byte = -1;
      frames.read(source, std::array<Index, 1>{1}, {2, 2}, [&](Index, PictureView view) { byte = view.row(1)[5]; });
      return byte;
    };
    FeatureCache features({.size = {2, 2}}, {{2, 2}, 1, "zeros", [](const float*, Index, float*) {}}, options);
    features.fill(std::span(&video, 1));
    CHECK(last_byte(video) == card_colours(1)[3][0]);

    frames_among({"1.png", "2.png"});  // new files with the same bytes
    CHECK(last_byte(video) == card_colours(1)[3][0]);

    overwrite_keeping_time("clip/2.png", png_file(card(7, {2, 2})));
    check_refused([&] { last_byte(video); }, {"clip/2.png", "changed"});
    check_refused([&] { read_pictures(*video, {1}, {2, 2}); }, {"clip/2.png", "changed"});
    check_refused([&] { features.read(video); }, {"clip/2.png", "changed"});
    CHECK(last_byte(open_frame_folder("clip")) == card_colours(7)[3][0]);
  }
}

}  // namespace lockstep::test
