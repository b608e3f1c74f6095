// Whole runs on images, masks and labelled frames, with networks that only have to tell three colours apart.
#pragma once

#include "data/fixtures.hpp"
#include "lockstep/image.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/train/frame_task.hpp"
#include "lockstep/train/image_task.hpp"

namespace lockstep::test {

/// Blocks of 4x4 pixels, each of a random class from 0 to 2, which is also the channel that is lit.
inline LabelledPicture blocks(PictureSize size, Index seed) {
  LabelledPicture made{{size}, {}};
  for (Index i = 0; i < size.pixels(); ++i) {
    made.labels.push_back(static_cast<int>(Random(1).fork(seed).fork(i / size.width / 4).below(i % size.width / 4, 3)));
    made.picture.row(0)[3 * i + made.labels.back()] = 255;
  }
  return made;
}

inline Images block_images(Index count, const ImageOptions& options) {
  Images images{.class_names = {"red", "green", "blue"}, .options = options, .has_masks = true};
  for (Index i = 0; i < count; ++i) images.train.push_back({std::to_string(i), [i] { return blocks({24, 16}, i); }});
  return images;
}

Evaluation fitted(auto& net, Task& task, const fs::path& out = {}) {
  Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 0.5}};
  return trainer.fit(task, {.epochs = 6, .batch = 4, .out = out, .progress = nullptr}).held_out;
}

TEST_CASE_FIXTURE(ScratchDirectory, "a run on masks scores each labelled pixel, and segments from its folder") {
  Images images = block_images(7, {.short_side = 16});
  images.palette = {{9, 0, 0}, {0, 9, 0}, {0, 0, 9}};
  LabelledPicture odd = blocks({37, 16}, 9);
  odd.labels[0] = unlabelled;
  odd.labels[1] = (odd.labels[1] + 1) % 3;
  images.test.push_back({"odd", [&] { return odd; }});
  using Net = Network<Input<8, 20, 3>, Conv2d<1, 1, 3>>;
  Net net, loaded;
  ImageTask task(images, net);
  const Evaluation scores = fitted(net, task, "run");
  CHECK(scores.accuracy == doctest::Approx(590.0 / 591));
  CHECK(scores.numbers.at("mean_iou") > 0.99);
  CHECK(scores.numbers.at("mean_iou") < scores.accuracy);

  loaded.load("run/model.safetensors");
  Trainer trainer{loaded, SoftmaxCrossEntropy{}, SGD{}};
  const Segmenter segmenter = Segmenter::on(trainer, ImageSettings::read(read_run("run").settings));
  CHECK(segmenter.palette() == images.palette);
  CHECK(segmenter.classes(blocks({16, 50}, 3).picture.view()) == blocks({16, 50}, 3).labels);

  images.has_masks = false;
  check_refused([&] { fitted(net, task); }, {"need an output of 3", "8x20x3"});
}

TEST_CASE("a run on images scores each once, and refuses a label out of range") {
  Images images{.class_names = {"red", "green", "blue"}};
  for (Index i = 0; i < 21; ++i) {
    LabelledPicture flat = blocks({4, 4}, i);
    flat.labels = {i == 20 ? (flat.labels[0] + 1) % 3 : flat.labels[0]};
    (i < 16 ? images.train : images.test).push_back({std::to_string(i), [flat] { return flat; }});
  }
  Network<Input<2, 2, 3>, GlobalAvgPool, Dense<3>> net;
  ImageTask task(images, net);
  CHECK(fitted(net, task).accuracy == doctest::Approx(0.8));
  images.train.push_back({"stray", [] { return LabelledPicture{{{4, 4}}, {3}}; }});
  check_refused([&] { fitted(net, task); }, {"stray", "label 3"});
}

TEST_CASE("a run on frames learns each frame's label, and does not count padding") {
  const LabelledPicture strip = blocks({4, 64}, 0);  // 16 frames of one colour each
  Videos videos{.class_names = {"red", "green", "blue"}, .options = {.stride = 1}};
  for (std::size_t first = 0; first < 14; ++first) {
    const std::size_t frames = first == 13 ? 2 : 3;
    std::vector<int> labels(frames);
    for (std::size_t i = 0; i < frames; ++i) labels[i] = strip.labels[16 * (first + i)];
    const auto rgb = std::span(strip.picture.rgb).subspan(48 * first, 48 * frames);
    (first < 12 ? videos.train : videos.test)
        .add(std::make_shared<MemoryVideo>("strip", rgb, PictureSize{4, 4}, 25), 0, labels);
  }
  Network<Input<Dynamic, 4, 4, 3>, TimeDistributed<Sequential<GlobalAvgPool, Dense<3>>>> net;
  FrameTask task(videos, net, {.frames = 8, .test_windows = 1});
  const Evaluation scores = fitted(net, task);
  CHECK(scores.accuracy == 1);
  CHECK(scores.confusion.macro().samples == 5);
}

}  // namespace lockstep::test
