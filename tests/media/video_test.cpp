// Video files of many kinds, made by the ffmpeg program from test cards.
#include "lockstep/media/camera_frame.hpp"
#include "media/frame_format_cases.hpp"
#include "media/image_files.hpp"
#include "media/studio.hpp"
#include "media/video_fault_cases.hpp"
#include "media/video_time_cases.hpp"
#include "support/motion_videos.hpp"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE_FIXTURE(Studio, "reordered frames come out in order, in every container") {
  encode("b.mp4", h264);
  ffmpeg(
      "-i b.mp4 -c copy b.mkv -c copy b.flv -c copy b.h264 -c copy -bsf:v h264_mp4toannexb b.avi "
      "-c copy -output_ts_offset 30 late.ts -c copy -movflags frag_keyframe+empty_moov fragments.mp4");
  for (const char* file : {"b.mp4", "b.mkv", "b.flv", "b.h264", "b.avi", "late.ts", "fragments.mp4"}) {
    check_cards(file);
    CHECK_MESSAGE(seconds_of(file) == doctest::Approx(1.2), file);
  }
  ffmpeg("-v quiet -i b.h264 -c copy times-in-stored-order.mp4");
  check_cards("times-in-stored-order.mp4", length - 2, 2);  // ffmpeg gives it an edit list that starts two frames in
}

TEST_CASE_FIXTURE(Studio,
                  "any frame is reached despite open groups, gradual refresh, temporal layers and interlacing") {
  check_cards(encode("open.mp4", h264 + "-x264-params open-gop=1"));
  check_cards(encode("refresh.mp4", h264 + "-x264-params intra-refresh=1"));
  check_cards(encode("fields.ts", h264 + "-flags +ildct"));
  check_cards(encode("hevc.mp4", hevc + " -pix_fmt yuv420p"));
  check_cards(encode("layers.mkv", hevc + ":temporal-layers=1 -pix_fmt yuv420p"));
}

TEST_CASE_FIXTURE(Studio, "MPEG-2, VP8, WMV, MJPEG, PNG and GIF give their frames") {
  check_cards(encode("mpeg2.mpg", "-c:v mpeg2video -q:v 1 -qmin 1 -g 6 -bf 2"));
  check_cards(encode("live.webm", "-c:v libvpx -qmax 4 -qmin 1 -b:v 1M -g 8 -live 1"));
  check_cards(encode("wmv.wmv", "-c:v wmv2 -q:v 1 -qmin 1 -g 8"));
  check_cards(encode("mjpeg.avi", "-c:v mjpeg -q:v 1 -qmin 1"));
  check_cards(encode("rgb.mov", "-c:v png"));
  check_cards(encode("palette.gif", "-vf 'split[a][b];[a]palettegen[p];[b][p]paletteuse'"));
}

TEST_CASE_FIXTURE(Studio, "MPEG-4 in AVI is in order whether unpacked, packed or with empty chunks") {
  check_cards(encode("unpacked.avi", mpeg4 + "-bf 2"));
  CHECK(seconds_of("unpacked.avi") == doctest::Approx(1.2));
  // XviD keeps its last two pictures.
  check_cards(encode("packed.avi", "-c:v libxvid -q:v 1 -qmin 1 -g 9 -bf 2 -vf tpad=stop=2:stop_mode=clone"));
  ffmpeg("-i packed.avi -c copy -frames:v 5 unfinished.avi");  // I, P and B, B, a placeholder, P and B
  CHECK(open_video("unfinished.avi")->info().timeline.frames() == 5);
  CHECK(open_video("unfinished.avi", {.verify = true})->info().timeline.frames() == 5);
  check_cards(encode("gaps.avi", mpeg4 + "-vf 'setpts=N+5*gte(N\\,10)' -vsync passthrough"));
  CHECK(open_video("gaps.avi")->info().timeline.start(10) == doctest::Approx(0.6));
}

TEST_CASE_FIXTURE(Studio, "variable rates, edit lists, joins and late starts give the frames that a player shows") {
  check_cards(encode("variable.mp4", h264 + "-vf 'setpts=N+3*min(N\\,4)' -vsync passthrough"));
  CHECK(window_frames(open_video("variable.mp4")->info().timeline, {}, 10, 0) ==
        std::vector<Index>{0, 0, 1, 1, 2, 2, 3, 3, 4, 6});
  ffmpeg("-ss 0.44 -i " + encode("whole.mp4", h264) + " -c copy edited.mp4");
  check_cards("edited.mp4", length - 11, 11);
  check_cards(encode("one.mp4", h264 + "-frames:v 1"), 1);

  const std::string early = contents(encode("early.ts", h264 + "-frames:v 12"));
  const std::string late = contents(encode("late.ts", h264 + "-vf trim=start_frame=12,setpts=N,scale=96:72"));
  write_file("joined.ts", early + late);  // the clock restarts, and the size changes
  check_cards("joined.ts");
  const std::string whole = contents(encode("whole.ts", h264 + "-x264-params open-gop=1"));
  write_file("tuned-in.ts", whole.substr(std::size_t{188} * 12));
  check_cards("tuned-in.ts", length - 8, 8);
}

TEST_CASE_FIXTURE(Studio, "colours are right in every matrix, range and depth") {
  for (const auto& [matrix, tag] : {std::pair{"bt709", "bt709"}, {"bt2020", "bt2020nc"}}) {
    for (const char* range : {"tv", "pc"}) {
      const auto colour = fmt::format("-vf scale=out_color_matrix={}:out_range={} -colorspace {} -color_range {} ",
                                      matrix, range, tag, range);
      check_cards(encode(fmt::format("{}-{}.mp4", tag, range), h264 + colour));
    }
  }
  check_cards(encode("ten-bits.mp4", hevc + " -pix_fmt yuv420p10le"));
  check_cards(encode("prores.mov", "-c:v prores"));
  const auto grey = read_pictures(*open_video(encode("grey.mkv", "-c:v ffv1 -pix_fmt gray")), {1}, {32, 24});
  CHECK(std::abs(grey.at(0).rgb.back() - card_colours(1)[3][0]) <= 1);
}

TEST_CASE_FIXTURE(Studio, "HLG and PQ look like the ordinary video that they were made from") {
  for (const std::string curve : {"arib-std-b67", "smpte2084"}) {
    CAPTURE(curve);
    const auto cards_with_white_at = [&](int candelas, int bits) {
      encode("hdr.mp4",
             fmt::format("{}:lossless=1 -vf zscale=tin=bt709:pin=bt709:t={}:p=bt2020:m=bt2020nc:r=tv:agamma=0:npl={},"
                         "format=yuv420p{}le",
                         hevc, curve, candelas, bits));
      return read_pictures(*open_video("hdr.mp4"), numbers_below(length), {32, 24});
    };
    const auto ordinary = cards_with_white_at(203, 12);  // PQ's 10 bits alone would move the green by 4
    for (Index frame = 0; frame < 27; ++frame) {         // greys up to 220
      CHECK(corner_error(ordinary[detail::to_size(frame)].view(), card_colours(frame)) <= 3);
    }
    // Highlights are pressed together, but not cut off.
    const auto bright = cards_with_white_at(1000, 10);
    CHECK(bright[15].rgb.back() < bright[19].rgb.back());
    CHECK(bright[19].rgb.back() < bright[29].rgb.back());
    CHECK(bright[29].rgb.back() >= 250);
  }
}

TEST_CASE_FIXTURE(Studio, "odd sizes, every width and wide pixels keep their corners") {
  check_cards(encode("odd.webm", "-c:v libvpx-vp9 -lossless 1 -pix_fmt yuv420p -g 8 -s 67x45"), length, 0, {67, 45});
  const auto video = open_video("odd.webm");
  for (int width = 12; width < 140; ++width) {
    CAPTURE(width);
    CHECK(corner_error(read_pictures(*video, {0}, {width, 13}).at(0).view(), card_colours(0)) <= 3);
  }
  check_cards(encode("wide.mp4", h264 + "-vf setsar=2"), length, 0, {128, 48});
}

TEST_CASE_FIXTURE(Studio, "a camera's NV12 gives the bytes of the same decoded frame, at odd sizes and any stride") {
  for (const PictureSize size : {PictureSize{64, 48}, {67, 45}, {5, 3}}) {
    CAPTURE(size.width);
    ffmpeg(fmt::format("-f lavfi -i testsrc=size={}x{} -frames:v 1 -pix_fmt yuv420p -c:v ffv1 a.mkv", size.width,
                       size.height));
    ffmpeg("-i a.mkv -f rawvideo -pix_fmt yuv420p a.yuv");
    const std::string planes = contents("a.yuv");
    const Index pairs = ceil_div(size.width, 2), chroma = pairs * ceil_div(size.height, 2), stride = size.width + 9;
    std::vector<std::uint8_t> tight(planes.begin(), planes.end()), luma(detail::to_size(stride * size.height));
    for (Index i = 0; i < 2 * chroma; ++i) {
      tight.data()[size.pixels() + i] =
          static_cast<std::uint8_t>(planes.data()[size.pixels() + i % 2 * chroma + i / 2]);
    }
    for (Index i = 0; i < size.pixels(); ++i) luma.data()[i / size.width * stride + i % size.width] = tight.data()[i];

    for (const PictureSize to : {size, PictureSize{21, 14}}) {
      const Picture decoded = read_pictures(*open_video("a.mkv"), {0}, to).at(0);
      CameraFrame frame{.format = PixelFormat::nv12, .size = size, .pixels = tight.data()};
      CHECK((resize(frame, to).rgb == decoded.rgb));
      frame.pixels = luma.data(), frame.stride = stride;
      frame.chroma = tight.data() + size.pixels(), frame.chroma_stride = 2 * pairs;
      CHECK((resize(frame, to).rgb == decoded.rgb));
    }
  }
}

TEST_CASE_FIXTURE(Studio, "turns and mirrors of the display matrix are applied") {
  const std::string upright = contents(encode("upright.mp4", h264 + "-frames:v 1"));
  struct Case {
    Index a, b, c, d;
    std::string_view quarters;  // the stored one for each that is shown
  };
  for (const auto& [a, b, c, d, quarters] : {Case{0, 1, -1, 0, "2031"},
                                             {0, -1, 1, 0, "1302"},
                                             {-1, 0, 0, -1, "3210"},
                                             {-1, 0, 0, 1, "1032"},
                                             {0, 1, 1, 0, "0213"}}) {
    CAPTURE(quarters);
    std::string matrix;
    for (const Index entry : {a, b, Index{0}, c, d}) matrix += big_endian(entry * 65536, 4);
    write_file("turned.mp4", std::string(upright).replace(upright.find("tkhd") + 44, matrix.size(), matrix));
    const auto video = open_video("turned.mp4");
    CHECK(video->info().size == (a == 0 ? PictureSize{48, 64} : PictureSize{64, 48}));
    std::array<Colour, 4> expected{};
    for (std::size_t i = 0; i < 4; ++i) expected[i] = card_colours(0)[static_cast<std::size_t>(quarters[i] - '0')];
    CHECK(corner_error(read_pictures(*video, {0}, {30, 20}).at(0).view(), expected) <= 3);
  }
}

TEST_CASE_FIXTURE(Studio, "cover art is not the film") {
  encode("cover.png", "-frames:v 1 -s 96x96");
  ffmpeg("-i " + encode("film.mp4", h264) +
         " -i cover.png -f lavfi -i sine=d=1 -map 1 -map 2 -map 0 -c:v copy "
         "-disposition:v:0 attached_pic covered.mp4 -map 1 -map 2 -c:v copy -disposition:v attached_pic song.mp4");
  check_cards("covered.mp4");
  check_refused([] { open_video("song.mp4"); }, {"song.mp4", "no video stream"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "the generated motion videos are a data set") {
  example::write_motion_videos("data");
  const Videos videos = open_videos("data");
  CHECK(videos.summary().starts_with("4 classes: 100 training, 0 validation and 40 test videos\n"));
  CHECK(videos.train.video(0)->info().timeline.seconds() == doctest::Approx(1.6));
}

TEST_CASE_FIXTURE(ScratchDirectory, "a written video reads back with its size, colours and times") {
  for (const PictureSize size : {PictureSize{64, 48}, PictureSize{75, 51}}) {
    VideoWriter writer("made.mp4", size);
    for (Index frame = 0; frame < 15; ++frame) writer.add(card(frame, size).view(), frame == 3 ? 0.5 : 0.04);
    check_refused([&] { writer.add(card(0, {8, 8}).view(), 1); }, {"made.mp4", "must all be"});
    writer.finish();
    const auto video = open_video("made.mp4");
    CHECK(video->info().size == size);
    REQUIRE(video->info().timeline.frames() == 15);
    CHECK(video->info().timeline.start(14) == doctest::Approx(1.02));
    for (Index frame = 0; const Picture& picture : read_pictures(*video, numbers_below(15), size)) {
      CHECK(corner_error(picture.view(), card_colours(frame++)) <= 6);
    }
  }
  check_refused([] { VideoWriter("no/folder.mp4", {8, 8}); }, {"no/folder.mp4", "No such file"});
}
