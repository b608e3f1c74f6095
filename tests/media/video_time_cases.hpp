// Video files whose clocks jump, repeat or pause, and files that are padded, joined or mere runs of pictures.
#pragma once

#include "media/image_files.hpp"
#include "media/studio.hpp"

namespace lockstep::test {

inline doctest::Approx about(double seconds) { return doctest::Approx(seconds).epsilon(0.001); }

TEST_CASE_FIXTURE(Studio, "joined recordings follow each other, each at its own pace, however their clocks differ") {
  for (const auto& [kind, codec] : {std::pair{".ts", h264}, {".mpg", std::string("-c:v mpeg2video -q:v 1 -qmin 1 ")}}) {
    const std::string first = contents(encode(std::string("a") + kind, codec + "-frames:v 12 -output_ts_offset 100"));
    for (const double offset : {0.0, 100.02, 3600.0}) {
      CAPTURE(offset);
      const std::string options =
          fmt::format("{}-vf trim=start_frame=12,setpts=2*N -fps_mode passthrough -output_ts_offset {}", codec, offset);
      const std::string joined = std::string("joined") + kind;
      write_file(joined, first + contents(encode(std::string("b") + kind, options)));
      check_cards(joined);
      const Timeline timeline = open_video(joined)->info().timeline;
      CHECK(timeline.start(11) == about(0.44));
      CHECK(timeline.start(12) - timeline.start(11) < 0.081);
      if (codec == h264) CHECK(timeline.start(29) - timeline.start(12) == about(17 * 0.08));
    }
  }
}

TEST_CASE_FIXTURE(Studio, "a pause and a time lapse are no jumps of the clock") {
  const std::string passthrough = " -fps_mode passthrough";
  CHECK(seconds_of(encode("pause.ts", h264 + "-vf 'setpts=N+100*gte(N\\,9)'" + passthrough)) == about(5.2));
  CHECK(seconds_of(encode("lapse.ts", h264 + "-bf 0 -vf setpts=N*500" + passthrough)) > 29 * 20);
  for (const char* file : {"still.mp4", "still.mkv"}) {
    for (const char* reordering : {"-bf 0", "-bf 3"}) {
      for (const int held : {27, 28, 29}) {
        INFO(file, reordering, held);
        encode(file, fmt::format("{}{} -vf 'setpts=N+500*gte(N\\,{})'{}", h264, reordering, held, passthrough));
        const Timeline timeline = open_video(file)->info().timeline;
        CHECK(timeline.seconds() - timeline.start(timeline.frames() - 1) == about(0.04));
      }
    }
  }
}

TEST_CASE_FIXTURE(Studio, "frames that share a time stamp divide their time, and move no other frame") {
  encode("uneven.mkv", "-c:v ffv1 -vf 'setpts=N+25*gte(N\\,20)' -fps_mode passthrough");
  ffmpeg(
      "-i uneven.mkv -c copy -bsf:v 'setts=ts=if(eq(N\\,5)+eq(N\\,6)+eq(N\\,19)+eq(N\\,29)\\,PREV_OUTPTS\\,TS)' a.mkv");
  check_cards("a.mkv");
  const Timeline timeline = open_video("a.mkv")->info().timeline;
  for (Index frame = 0; frame <= length; ++frame) {
    CHECK(timeline.start(frame) == about(0.04 * static_cast<double>(frame) + (frame >= 20 ? 1 : 0)));
  }
}

TEST_CASE_FIXTURE(Studio, "the last frame lasts as long as the file says") {
  CHECK(seconds_of(encode("held.gif", "-final_delay 500")) == about(6.16));
  CHECK(seconds_of(encode("held.apng", "-final_delay 5")) == about(6.16));
  CHECK(seconds_of(encode("one.gif", "-frames:v 1 -final_delay 300")) == about(3));
  for (const char* reordering : {"-bf 0", "-bf 3"}) {
    encode("a.mp4", h264 + reordering);
    ffmpeg(
        "-i a.mp4 -c copy -bsf:v 'setts=pts=PTS:dts=DTS:duration=if(eq(N\\,29)\\,3/TB\\,DURATION)' -use_editlist 0 "
        "b.mp4");
    CHECK_MESSAGE(seconds_of("b.mp4") == about(4.16), reordering);
  }
}

TEST_CASE_FIXTURE(Studio, "zeros after a stream are neither damage nor frames") {
  for (const std::string& file : {encode("a.ts", h264), encode("a.m2ts", h264), encode("a.y4m", "-pix_fmt yuv444p"),
                                  encode("a.mjpeg", "-q:v 1 -qmin 1")}) {
    for (const std::size_t zeros : {100U, 200'000U}) {
      write_file("padded-" + file, contents(file) + std::string(zeros, '\0'));
      check_cards("padded-" + file);
    }
  }
  const std::string padded = contents("a.ts") + std::string(std::size_t{188} * 1000, '\0');
  write_file("twice.ts", padded + padded);
  CHECK(open_video("twice.ts", {.verify = true})->info().timeline.frames() == 2 * length);

  const std::string tape = contents(encode("a.dv", "-s 720x576 -pix_fmt yuv420p -frames:v 3"));
  write_file("padded.dv", tape + std::string(200'000, '\0'));
  CHECK(open_video("padded.dv")->info().timeline.frames() == 3);
  CHECK(open_video("padded.dv")->info().size == open_video("a.dv")->info().size);
  CHECK(seconds_of("padded.dv") == about(0.12));
  write_file("cut.dv", tape.substr(0, tape.size() - 5000));
  check_refused([] { open_video("cut.dv"); }, {"cut.dv", "truncated"});
}

TEST_CASE_FIXTURE(Studio, "files that were joined end to end are never read only in part") {
  for (const std::string& file : {encode("a.mp4", h264), encode("a.flv", h264), encode("a.wmv", "")}) {
    write_file("joined-" + file, contents(file) + contents(file));
    check_refused([&] { open_video("joined-" + file); }, {"joined-" + file, "several files"});
  }
}

TEST_CASE_FIXTURE(Studio, "Motion JPEG and animated PNG are videos, whatever their names") {
  const std::string jpeg = "-c:v mjpeg -q:v 1 -qmin 1 ";
  for (const std::string& file :
       {encode("a.mjpeg", jpeg), encode("a.jpg", jpeg + "-f mjpeg"), encode("a.png", "-f apng")}) {
    check_cards(file);
    CHECK(!is_image_file(file));
    CHECK(!read_still_image(file));
    check_refused([&] { read_image(file); }, {file, "several pictures"});
  }
  check_cards(encode("multipart.mjpg", jpeg + "-f mpjpeg"));
  check_cards(encode("a.ivf", "-c:v libvpx -qmax 4 -qmin 1 -b:v 1M -g 8"));
  check_cards(encode("a.nut", h264));
  CHECK(open_video("a.mjpeg", {.folder_fps = 10})->info().timeline.seconds() == about(3));
  fs::resize_file("a.mjpeg", fs::file_size("a.mjpeg") - 20);
  check_refused([] { open_video("a.mjpeg"); }, {"a.mjpeg", "truncated"});
  check_refused([&] { open_video(encode("one.jpg", jpeg + "-frames:v 1")); }, {"one.jpg", "one image"});
}

}  // namespace lockstep::test
