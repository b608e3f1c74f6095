// Images and frames in the formats that take FFmpeg to write or to read.
#pragma once

#include "lockstep/media/bytes.hpp"
#include "media/image_files.hpp"
#include "media/studio.hpp"

namespace lockstep::test {

TEST_CASE_FIXTURE(Studio, "a folder's frames may be in any mix of the formats that FFmpeg decodes") {
  const std::vector<std::string> kinds{"bmp", "tiff", "ppm", "tga", "png", "webp", "pam", "dpx", "jp2", "qoi", "pcx"};
  fs::create_directory("clip");
  std::string outputs;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    outputs += fmt::format(" -vf trim=start_frame={0} -frames:v 1 {2} clip/{0}.{1}", i, kinds[i],
                           kinds[i] == "webp" ? "-c:v libwebp -lossless 1" : "");
  }
  encode("", outputs);
  check_cards("clip", std::ssize(kinds));
  CHECK(read_still_image("clip/0.bmp").value_or(Picture{}).rgb == card(0).rgb);
  check_refused([] { open_frame_folder("clip"); }, {"0.bmp", "need FFmpeg"});

  for (const char* frame : {"clip/0.bmp", "clip/1.tiff", "clip/2.ppm", "clip/5.webp"}) {
    const std::string whole = contents(frame);
    write_file(frame, whole.substr(0, whole.size() / 2));
    check_refused([] { open_video("clip"); }, {fs::path(frame).filename().string(), "truncated"});
    write_file(frame, whole);
  }
  write_file("clip/11.heic", "<html>Not found</html>");
  check_refused([] { open_video("clip"); }, {"11.heic", "not an image"});
}

TEST_CASE_FIXTURE(Studio, "an AVIF image is read") {
  encode("a.avif", "-frames:v 1 -c:v libaom-av1 -crf 0 -cpu-used 8 -pix_fmt yuv444p");
  const Picture picture = read_still_image("a.avif").value_or(card(9));
  CHECK(corner_error(picture.view(), card_colours(0)) <= 3);
}

TEST_CASE_FIXTURE(Studio, "a TIFF file's orientation is applied, and its further pages are not passed over") {
  const auto tiff = [](Index orientation, Index next_page) {  // two grey pixels, side by side
    std::string file = "MM" + big_endian(42, 2) + big_endian(10, 4) + "\x10\x20" + big_endian(8, 2);
    for (const auto& [tag, value] : {std::pair<Index, Index>{256, 2},
                                     {257, 1},
                                     {258, 8},
                                     {259, 1},
                                     {262, 1},
                                     {273, 8},
                                     {274, orientation},
                                     {279, 2}}) {
      file += big_endian(tag, 2) + big_endian(3, 2) + big_endian(1, 4) + big_endian(value << 16, 4);
    }
    write_file("a.tif", file + big_endian(next_page, 4));
    return read_still_image("a.tif").value_or(Picture{});
  };
  CHECK(tiff(1, 0).size == PictureSize{2, 1});
  CHECK(tiff(8, 0).size == PictureSize{1, 2});
  CHECK(tiff(8, 0).rgb == std::vector<std::uint8_t>{32, 32, 32, 16, 16, 16});
  check_refused([&] { tiff(1, 10); }, {"a.tif", "several pages"});
}

TEST_CASE_FIXTURE(Studio, "a JPEG without Huffman tables has the standard's") {
  encode("whole.jpg", "-frames:v 1 -vf noise=alls=40 -q:v 2 -huffman default -pix_fmt yuvj422p");
  std::string bare = contents("whole.jpg");
  const std::size_t tables = bare.find("\xff\xc4");
  bare.erase(tables, 2 + detail::to_size(detail::number_at(bare, static_cast<Index>(tables) + 2, 2)));
  REQUIRE(bare.find("\xff\xc4") == std::string::npos);
  write_file("bare.jpg", bare);
  CHECK((read_image("bare.jpg").rgb == read_image("whole.jpg").rgb));
}

}  // namespace lockstep::test
