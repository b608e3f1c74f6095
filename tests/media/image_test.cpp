// Images, masks and folders of frames, in a unit that has its own stb_image before lockstep's.
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

#include "data/frame_folder_cases.hpp"
#include "lockstep/data/image_readers.hpp"
#include "media/image_files.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

std::string jpeg_file(const Picture& picture, const std::string& segments = "") {
  stbi_write_jpg("made.jpg", picture.size.width, picture.size.height, 3, picture.rgb.data(), 100);
  return contents("made.jpg").insert(2, segments);
}

Picture image_from(const std::string& bytes) {
  write_file("picture.jpg", bytes);
  return read_image("picture.jpg");
}

std::vector<std::uint16_t> classes_from(const std::string& bytes, const ColourTable& colours = {}) {
  write_file("mask.png", bytes);
  return read_mask("mask.png", colours).classes;
}

}  // namespace

TEST_CASE_FIXTURE(ScratchDirectory, "all eight EXIF orientations are applied, in JPEG and PNG") {
  // Which stored quarter each shown quarter is, for the tags 1 to 8.
  constexpr std::array quarters{"0123", "1032", "3210", "2301", "0213", "2031", "3120", "1302"};
  for (int tag = 1; const std::string_view quarter : quarters) {
    CAPTURE(tag);
    std::array<Colour, 4> expected{};
    for (std::size_t i = 0; i < 4; ++i) expected[i] = card_colours(0)[static_cast<std::size_t>(quarter[i] - '0')];
    const std::string exif = exif_data(tag, tag % 2 == 0);
    for (const std::string& file : {jpeg_file(card(0), jpeg_segment(0xe1, std::string("Exif\0\0", 6) + exif)),
                                    png_file({64, 48}, rgb_png, 8, card(0).rgb, png_chunk("eXIf", exif))}) {
      const Picture picture = image_from(file);
      CHECK(picture.size == (tag < 5 ? PictureSize{64, 48} : PictureSize{48, 64}));
      CHECK(corner_error(picture.view(), expected) <= 2);
    }
    ++tag;
  }
}

TEST_CASE_FIXTURE(ScratchDirectory, "grey, CMYK, progressive and transparent images become RGB") {
  const auto error = [](const std::string& file, Colour colour) {
    return corner_error(image_from(file).view(), {colour, colour, colour, colour});
  };
  CHECK(error(flat_jpeg({90}, false), {90, 90, 90}) == 0);
  CHECK(error(flat_jpeg({76, 85, 254}, true), {253, 0, 0}) <= 1);
  CHECK(error(flat_jpeg({250, 100, 50, 204}, false, jpeg_segment(0xee, "Adobe" + big_endian(0x64'0000'0000'00, 7))),
              {200, 80, 40}) == 0);
  CHECK(error(png_file({1, 1}, rgba_png, 16, std::vector{0x1020, 0x3040, 0x5060, 0}), {0x10, 0x30, 0x50}) == 0);
}

TEST_CASE_FIXTURE(ScratchDirectory, "the host's stb_image settings do not reach lockstep") {
  stbi_set_flip_vertically_on_load(1);
  CHECK(image_from(png_file(card(1))).rgb == card(1).rgb);
  PictureSize size;
  stbi_uc* flipped = stbi_load("picture.jpg", &size.width, &size.height, nullptr, 3);
  CHECK(flipped[0] == card_colours(1)[2][0]);
  stbi_image_free(flipped);
}

TEST_CASE_FIXTURE(ScratchDirectory, "an image that is cut short anywhere, too large or no image is refused") {
  const std::string thumbnail = jpeg_segment(0xe2, flat_jpeg({90}, false));
  for (const std::string& file : {jpeg_file(card(0, {16, 16}), thumbnail), png_file(card(0, {4, 4}))}) {
    CHECK_NOTHROW(image_from(file + "appended by a camera"));
    for (std::size_t size = 8; size < file.size(); size += 3) {
      check_refused([&] { image_from(file.substr(0, size)); }, {"picture.jpg: truncated"});
    }
  }
  check_refused([] { image_from(png_file({9000, 9000}, grey_png, 8, std::vector<int>{})); }, {"9000x9000", "limit"});
  check_refused([] { image_from(png_file({9, 9}, grey_png, 8, std::vector<int>{})); }, {"picture.jpg", "damaged"});
  const std::string overfull = jpeg_segment(0xc4, '\0' + std::string(16, 20) + std::string(320, 1));
  check_refused([&] { image_from(flat_jpeg({90}, false, overfull)); }, {"picture.jpg", "Huffman"});
  check_refused([] { image_from("<html>"); }, {"picture.jpg", "not a JPEG or PNG"});
  check_refused([] { image_from(""); }, {"picture.jpg", "empty"});
  check_refused([] { read_image("gone.png"); }, {"gone.png", "No such file"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "grey levels and palette indices of every depth are class numbers") {
  for (const int depth : {1, 2, 4, 8, 16}) {
    CAPTURE(depth);
    const auto top = static_cast<std::uint16_t>((1 << depth) - 1);
    const std::vector<std::uint16_t> classes{0, 1, top, static_cast<std::uint16_t>(top / 2 + 1), 0, 1};
    CHECK(classes_from(png_file({3, 2}, grey_png, depth, classes)) == classes);
    if (depth == 16) continue;
    const std::string one_colour = png_chunk("PLTE", std::string(std::size_t{3} << depth, 'x'));
    CHECK(classes_from(png_file({3, 2}, palette_png, depth, classes, one_colour + png_chunk("tRNS", "\1"))) == classes);
  }
}

TEST_CASE_FIXTURE(ScratchDirectory,
                  "an index beyond the palette keeps its number in a mask, and is black in an image") {
  const std::string file = png_file({3, 1}, palette_png, 8, std::vector{1, 2, 255}, png_chunk("PLTE", "abcdef"));
  CHECK(classes_from(file) == std::vector<std::uint16_t>{1, 2, 255});
  CHECK(image_from(file).rgb == std::vector<std::uint8_t>{'d', 'e', 'f', 0, 0, 0, 0, 0, 0});
  check_refused([] { classes_from(png_file({1, 1}, palette_png, 8, std::vector{0})); }, {"palette is missing"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "the pictures that a camera appends to a photo do not make it a video") {
  const std::string exif = jpeg_segment(0xe1, std::string("Exif\0\0", 6) + exif_data(1, true));
  const std::string photo = jpeg_file(card(0), exif);
  CHECK(image_from(photo + flat_jpeg({90}, false)).size == PictureSize{64, 48});
  CHECK(image_from(jpeg_file(card(0), jpeg_segment(0xe2, "MPF")) + photo).size == PictureSize{64, 48});
  check_refused([&] { image_from(photo + std::string(1000, '\0') + photo); }, {"several pictures"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a JPEG without quantisation tables is refused") {
  std::string file = flat_jpeg({90}, false);
  check_refused([&] { image_from(file.erase(file.find("\xff\xdb"), 69)); }, {"picture.jpg", "quantisation"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "an RGB mask needs a colour table with all its colours") {
  const std::string file = png_file({2, 1}, rgb_png, 8, std::vector{9, 8, 7, 0, 0, 200});
  CHECK(classes_from(file, {{{0, 0, 200}, 300}, {{9, 8, 7}, 4}}) == std::vector<std::uint16_t>{4, 300});
  check_refused([&] { classes_from(file); }, {"mask.png", "not class indices"});
  check_refused([&] { classes_from(file, {{{9, 8, 7}, 4}}); }, {"0,0,200", "(1, 0)"});
  check_refused([] { classes_from(flat_jpeg({3}, false)); }, {"mask.png", "lossy"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a folder's frames are its numbered images, in the order of their numbers") {
  for (int i = 0; i < 12; ++i) {
    const Picture frame = card(i, i < 6 ? PictureSize{16, 12} : PictureSize{32, 24});
    write_file(fmt::format("clip/frame{}.{}", i + 1, i == 3 ? "PNG" : "png"), png_file(frame));
  }
  for (const char* stray : {"._frame1.png", ".DS_Store", "Thumbs.db", "cover.jpg", "notes 2.txt"}) {
    write_file(fs::path("clip") / stray, "stray");
  }
  const auto video = open_frame_folder("clip");
  REQUIRE(video->info().timeline.frames() == 12);
  CHECK(video->info().size == PictureSize{16, 12});
  for (Index i = 0; const Picture& frame : read_pictures(*video, numbers_below(12), {16, 12})) {
    CHECK(corner_error(frame.view(), card_colours(i++)) == 0);
  }

  write_file("clip/frame7.png", png_file(card(0)));
  CHECK(open_frame_folder("clip")->info().version != video->info().version);
  fs::resize_file("clip/frame7.png", 100);
  check_refused([] { open_frame_folder("clip"); }, {"clip", "frame7.png", "truncated"});
  for (const char* intruder : {"clip/left1.png", "clip/frame2 (1).png", "clip/frame02.jpg"}) {
    write_file(intruder, "");
    check_refused([] { open_frame_folder("clip"); }, {"clip", "one series"});
    fs::remove(intruder);
  }
}
