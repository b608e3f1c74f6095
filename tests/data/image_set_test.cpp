// Data sets of images: CIFAR's files, lists of masks, augmentation, and segmenting at any size.
#include <set>

#include "data/task_cases.hpp"
#include "media/image_files.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

/// Red is x, green is y, and blue is `blue`.
std::string cifar_record(std::string labels, char blue) {
  for (int i = 0; i < 1024; ++i) labels += static_cast<char>(i % 32);
  for (int i = 0; i < 1024; ++i) labels += static_cast<char>(i / 32);
  return labels + std::string(1024, blue);
}

std::vector<int> labels_of(const Images& images, const ImageSet& set) {
  std::vector<int> labels;
  for (const Image& image : set) std::ranges::copy(images.read(image).labels, std::back_inserter(labels));
  return labels;
}

/// An image of one row, which holds its name so that it is no copy of another, and its mask.
void write_pair(const std::string& name, const std::vector<int>& values) {
  const PictureSize size{static_cast<int>(values.size()), 1};
  write_file("data/images/" + name + ".png", png_file(card(0, size)).insert(33, png_chunk("tEXt", name)));
  write_file("data/masks/" + name + ".png", png_file(size, grey_png, 8, values));
}

void write_lists() {
  write_file("data/train.txt", "images/a.png masks/a.png\n");
  write_file("data/val.txt", "images/b.png masks/b.png\n");
}

std::vector<ImageBatch> epoch_of(const Images& images, const LoaderOptions& options, Index epoch = 0, Index step = 0) {
  ImageLoader loader(images, images.train, options);
  loader.start(epoch, step);
  std::vector<ImageBatch> batches;
  while (const ImageBatch* batch = loader.next()) batches.push_back(*batch);
  return batches;
}

}  // namespace

TEST_CASE_FIXTURE(ScratchDirectory, "CIFAR-10's planes become pixels, and all its batches are read") {
  write_file("data/cifar-10-batches-bin/data_batch_1.bin", cifar_record("\3", 7) + cifar_record("\11", 8));
  write_file("data/cifar-10-batches-bin/data_batch_5.bin", cifar_record("\1", 9));
  write_file("data/cifar-10-batches-bin/test_batch.bin", cifar_record("\2", 10));
  const Images images = open_cifar("data");
  CHECK(images.summary() == "10 classes: 3 training, 0 validation and 1 test images");
  CHECK(labels_of(images, images.train) == std::vector{3, 9, 1});
  Picture second = images.train[1].read().picture;
  CHECK(std::ranges::equal(std::span(second.row(20) + 15, 3), Rgb{5, 20, 8}));
  CHECK(open_cifar("data", {.limit = 1}).train.size() == 1);
  CHECK(open_cifar("data/cifar-10-batches-bin").fingerprint() == images.fingerprint());
  write_file("data/cifar-10-batches-bin/test_batch.bin", cifar_record("\4", 10));
  CHECK(open_cifar("data").fingerprint() != images.fingerprint());
}

TEST_CASE_FIXTURE(ScratchDirectory, "CIFAR-100 has fine and coarse labels, and wrong files are refused") {
  write_file("100/train.bin", cifar_record("\23\143", 7));
  const Images fine = open_cifar("100"), coarse = open_cifar("100", {}, CifarLabels::coarse);
  CHECK(labels_of(fine, fine.train) == std::vector{99});
  CHECK(labels_of(coarse, coarse.train) == std::vector{19});
  CHECK(fine.train[0].read().picture.rgb[2] == 7);
  write_file("100/fine_label_names.txt", "apple\nbear\n");
  check_refused([] { open_cifar("100"); }, {"fine_label_names.txt", "2 classes, not 100"});
  write_file("10/data_batch_1", "a pickle");
  check_refused([] { open_cifar("10"); }, {"10", "binary version"});
  write_file("10/data_batch_1.bin", cifar_record("\12", 0));
  check_refused([] { open_cifar("10"); }, {"data_batch_1.bin, image 0", "label 10"});
  check_refused([] { open_cifar("10", {}, CifarLabels::coarse); }, {"only CIFAR-100"});
  fs::resize_file("10/data_batch_1.bin", 3000);
  check_refused([] { open_cifar("10"); }, {"data_batch_1.bin", "cut short"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a mask's 255 has no class, unless all masks are black and white") {
  write_lists();
  write_pair("a", {0, 255, 255});
  write_pair("b", {0, 0, 0});
  const auto labels = [](std::optional<int> ignored = {}) {
    const Images images = open_masked_images("data", {}, ignored);
    return std::pair{images.class_count(), labels_of(images, images.train)};
  };
  CHECK(labels() == std::pair{2, std::vector{0, 1, 1}});
  write_pair("a", {2, 255, 0, 2});
  CHECK(labels() == std::pair{3, std::vector{2, unlabelled, 0, 2}});
  CHECK(open_masked_images("data").class_sizes == std::vector<Index>{1, 0, 2});
  write_file("data/classes.txt", "sky\nroad\nother\ncar\n");
  CHECK(labels(2) == std::pair{4, std::vector{unlabelled, unlabelled, 0, unlabelled}});
  CHECK(balancing_weights({10, 0, 40, 20}) == std::vector{2.0F, 0.0F, 0.5F, 1.0F});
}

TEST_CASE_FIXTURE(ScratchDirectory, "grey levels that are no class numbers are refused") {
  write_lists();
  const auto open = [](std::vector<int> values, std::size_t white, std::optional<int> ignored = {}) {
    values.resize(values.size() + white, 255);
    write_pair("a", values);
    write_pair("b", {0, 255});
    return open_masked_images("data", {}, ignored).class_count();
  };
  for (const int soft : {1, 3, 128, 254}) {
    check_refused([&] { open({0, soft}, 20); }, {"masks/a.png", fmt::format("value {}", soft), "black and white"});
    CHECK(open({0, soft}, 20, soft) == 2);
  }
  std::vector<int> blurred(255);
  std::iota(blurred.begin(), blurred.end(), 0);
  check_refused([&] { open(blurred, 1); }, {"black and white"});
  check_refused([&] { open({0, 1, 1}, 0); }, {"black and white"});  // one mask's foreground is 1, and the other's 255
  check_refused([&] { open({0, 85, 170}, 0); }, {"masks/a.png", "171 classes", "only 3"});
  CHECK(open({0, 1}, 20, 255) == 2);
  write_file("data/classes.txt", "background\nthing\n");
  CHECK(open({0, 1}, 20) == 2);
  check_refused([&] { open({0, 1}, 2000); }, {"black and white"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "an image or a mask that is replaced during a run is noticed") {
  write_lists();
  write_pair("a", {0, 1});
  write_pair("b", {1, 0});
  const Images images = open_masked_images("data");
  overwrite_keeping_time("data/masks/a.png", contents("data/masks/b.png"));
  check_refused([&] { images.train[0].read(); }, {"masks/a.png", "changed"});
  overwrite_keeping_time("data/images/b.png", png_file(Picture{{2, 1}}));
  check_refused([&] { images.validation[0].read(); }, {"images/b.png", "changed"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "palette.txt gives the classes of RGB masks, and paths may hold spaces") {
  write_pair("my a", {0, 0});
  write_file("data/masks/my a.png", png_file(Picture{{2, 1}, {9, 8, 7, 0, 0, 255}}));
  write_file("data/palette.txt", "0 0 255\tsky\r\nroad,9,8,7\r\n");
  for (const char* line : {"images/my a.png masks/my a.png", R"("images\my a.png", "masks\my a.png",)"}) {
    write_file("data/train.txt", line);
    const Images images = open_masked_images("data");
    CHECK(images.palette == Palette{{0, 0, 255}, {9, 8, 7}});
    CHECK(labels_of(images, images.train) == std::vector{1, 0});
  }
}

TEST_CASE_FIXTURE(ScratchDirectory, "a fifth of the images are held out, even if all have one name") {
  std::string list;
  for (int scene = 0; scene < 10; ++scene) {
    write_pair(fmt::format("{}/view", scene), {0, 1});
    list += fmt::format("images/{0}/view.png masks/{0}/view.png\n", scene);
  }
  write_file("data/train.txt", list);
  CHECK(open_masked_images("data").summary() == "2 classes: 8 training, 0 validation and 2 test images");
  const auto held_out = [] {
    const ImageSet test = open_masked_images("data").test;
    return test.at(0).name + " " + test.at(1).name;
  };
  CHECK(held_out() == "data/images/8/view.png data/images/9/view.png");
  fs::copy_file("data/images/0/view.png", "data/images/9/view.png", fs::copy_options::overwrite_existing);
  CHECK(held_out() == "data/images/7/view.png data/images/8/view.png");
}

TEST_CASE_FIXTURE(ScratchDirectory, "faults in lists of masks are found on opening") {
  const auto refused = [](const char* file, const char* text, std::initializer_list<std::string_view> parts,
                          const char* ignored = "") {
    fs::remove_all("data");
    write_file("data/.lockstepignore", ignored);
    write_lists();
    write_pair("a", {0, 2});
    write_pair("b", {0, 1, 1});
    write_file(fs::path("data") / file, text);
    check_refused([] { open_masked_images("data"); }, parts);
  };
  refused("classes.txt", "sky\nroad\n", {"masks/a.png", "class 2", "0 to 1"});
  refused("palette.txt", "0 0 0\n1 2 300\n", {"palette.txt, line 2", "0 to 255"});
  refused("palette.txt", "0 0 0\n0 0 0\n", {"palette.txt, line 2", "earlier class"});
  refused("val.txt", "images/b.png\n", {"val.txt, line 1", "IMAGE MASK"});
  refused("val.txt", "images/b.png masks/a.png\n", {"masks/a.png", "2x1", "3x1"}, "masks/b.png");
  refused("val.txt", "images/b.png masks/c.png\n", {"masks/c.png", "No such file"}, "masks/b.png");
  refused("val.txt", "images/b.png masks/c.png\n", {"masks/b.png would be in no set", "masks/c.png is listed"});
  refused("val.txt", "images/a.png masks/a.png\n", {"images/a.png", "both the training and the validation"});
  refused("val.txt", "", {"images/b.png, masks/b.png would be in no set"});
  refused("extra.txt", "images/b.png masks/b.png\n", {"extra.txt may hold images"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a file beside a video labels its frames") {
  for (const char* frame : {"a/x/1", "a/x/2", "a/x/3", "b/y/1"}) {
    write_file(fmt::format("data/train/{}.png", frame), png_file(card(0, {4, 4})));
  }
  write_file("data/train/a/x.labels", "b\r\n-\r\na\r\n");
  const Videos videos = open_frame_folders("data");
  CHECK(videos.train.frame_labels(0) == std::vector{1, unlabelled, 0});
  CHECK(videos.train.label(1, 0) == 1);
  write_file("data/train/a/x.labels", "b\nc\na\n");
  check_refused([] { open_frame_folders("data"); }, {"x.labels, line 2", "no class \"c\""});
  write_file("data/train/a/x.labels", "b\n");
  check_refused([] { open_frame_folders("data"); }, {"x.labels", "1 lines", "3 frames"});
}

TEST_CASE("a mask is resized, cropped, padded and flipped with its image") {
  for (const int short_side : {12, 16, 32, 40}) {
    CAPTURE(short_side);
    Index padding = 0, wrong = 0;
    const ImageBatch batch =
        epoch_of(block_images(12, {.short_side = short_side, .flip = true}), {.height = 12, .width = 20, .batch = 12})
            .at(0);
    for (const std::uint8_t* pixel = batch.pixels.data(); const int label : batch.labels) {
      padding += label == unlabelled;
      // At a corner of four blocks, a pixel's own class still has more than a quarter.
      wrong += label == unlabelled ? *std::max_element(pixel, pixel + 3) > 0 : pixel[label] < 63;
      pixel += 3;
    }
    CHECK(wrong == 0);
    CHECK(padding == (short_side == 12 ? 12 * 12 * (20 - 18) : 0));
  }
  check_refused([] { epoch_of(block_images(1, {.short_side = 11}), {.height = 12, .width = 20}); },
                {"short_side of 11", "20x12"});
}

TEST_CASE("image batches depend on the seed, the epoch and the step, and ranks share them") {
  const Images images = block_images(7, {.short_side = 16, .brightness = 0.2, .contrast = 0.5});
  const LoaderOptions options{.height = 8, .width = 8, .batch = 3, .seed = 2};
  const auto whole = epoch_of(images, options, 4);
  CHECK(whole[0].pixels != epoch_of(images, options, 5)[0].pixels);
  for (int rank = 0; rank < 2; ++rank) {
    const LoaderOptions shared{.height = 8, .width = 8, .batch = 3, .seed = 2, .rank = rank, .ranks = 2, .threads = 5};
    for (std::size_t step = 1; const ImageBatch& part : epoch_of(images, shared, 4, 1)) {
      const ImageBatch& all = whole.at(step++);
      CHECK(part.size == (rank == 0 ? all.size - all.size / 2 : all.size / 2));
      CHECK(std::equal(part.pixels.begin(), part.pixels.end(), all.pixels.begin() + part.first * 192));
      CHECK(std::equal(part.labels.begin(), part.labels.end(), all.labels.begin() + part.first * 64));
      if (part.size > 0) CHECK(part.normalisation[0].shift == all.normalisation.data()[3 * part.first].shift);
    }
  }
  std::set<float> scales, unaugmented;
  for (const ImageBatch& batch : whole) scales.insert(batch.normalisation[0].scale);
  for (const ImageBatch& batch : epoch_of(images, {.height = 8, .width = 8, .batch = 3, .training = false})) {
    unaugmented.insert(batch.normalisation[0].scale);
  }
  CHECK(scales.size() == 3);
  CHECK(unaugmented == std::set{fixed_affines({})[0].scale});
}

TEST_CASE("lighting stretches each channel about its mean, before normalisation") {
  const std::vector<std::uint8_t> rgb{0, 100, 50, 40, 200, 50};
  const std::array<double, 6> lit{61, 176, 101, 81, 226, 101};  // with brightness 0.2 and contrast 0.5
  const auto fixed = picture_affines(rgb, {{0, 0, 0}, {1, 1, 1}}, {0.2, 0.5});
  const auto own = picture_affines(rgb, {.per_frame = true}, {0.2, 0.5});
  const double mean = std::reduce(lit.begin(), lit.end()) / 6;
  const double deviation = std::sqrt(std::inner_product(lit.begin(), lit.end(), lit.begin(), 0.0) / 6 - mean * mean);
  for (std::size_t i = 0; i < 6; ++i) {
    const auto level = static_cast<float>(rgb[i]);
    CHECK(level * fixed[i % 3].scale + fixed[i % 3].shift == doctest::Approx(lit[i] / 255));
    CHECK(level * own[i % 3].scale + own[i % 3].shift == doctest::Approx((lit[i] - mean) / deviation));
  }
}

TEST_CASE("a segmenter's windows cover pictures of any size, and its classes land on the right pixels") {
  const auto by_colour = [](const Segmenter::Window& window) {
    return std::vector<float>(window.bytes.begin(), window.bytes.end());
  };
  for (const PictureSize size : {PictureSize{16, 12}, {61, 12}, {13, 47}, {5, 3}, {40, 36}}) {
    const LabelledPicture truth = blocks(size, 0);
    for (const int scale : {1, 3}) {
      const ImageOptions options{.short_side = scale * std::min(size.width, size.height)};
      const ImageSettings settings{{"red", "green", "blue"}, {{1, 2, 3}}, options, {16, 12}};
      const Segmenter segmenter(ImageSettings::read(settings.stored()), by_colour);
      CHECK(segmenter.classes(truth.picture.view()) == truth.labels);
      CHECK(segmenter.palette().at(0) == Rgb{1, 2, 3});
    }
  }
  const Segmenter broken({{"a"}, {}, {}, {2, 2}}, [](const auto&) { return std::vector<float>(4, NAN); });
  check_refused([&] { broken.classes(card(0).view(), "a.png"); }, {"a.png", "not finite"});
}

TEST_CASE("an overlay is half picture and half class, and classes differ in colour") {
  const Picture picture{{2, 1}, {100, 0, 50, 1, 2, 3}};
  CHECK(overlay(picture.view(), std::vector{1, unlabelled}, {{}, {200, 20, 50}}).rgb ==
        std::vector<std::uint8_t>{150, 10, 50, 1, 2, 3});
  const Palette palette = completed({}, 150);
  CHECK(std::set(palette.begin(), palette.end()).size() == 150);
}
