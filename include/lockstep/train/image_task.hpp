// Trains on images, with one class for each or, if they have masks, for each pixel.
#pragma once

#include "lockstep/data/image_loader.hpp"
#include "lockstep/infer/segmenter.hpp"
#include "lockstep/train/loaded_task.hpp"

namespace lockstep {

/// A classifier is scored on centre crops. With masks, every pixel of each held-out image is scored at its own size,
/// and the evaluation has a `mean_iou`. `images` must outlive this.
class ImageTask final : public detail::LoadedTask<Images, ImageLoader> {
 public:
  template <class Net>
  ImageTask(const Images& images, const Net& /*net*/)
      : LoadedTask(images, graph::census_of<typename Net::Root>.inputs[0]) {
    constexpr Dims image = graph::census_of<typename Net::Root>.inputs[0];
    static_assert(image.rank() == 3 && image[2] == 3 && image.size() != Dynamic,
                  "lockstep: an ImageTask needs Input<height, width, 3>, with no Dynamic extent");
  }

  TaskDescription prepare(const TaskSetup& setup) override {
    const Index steps = set_up(setup), classes = output_.channels();
    if (const Dims expected = data_.has_masks ? sample_.with_channels(classes) : Dims{classes}; output_ != expected) {
      throw Error("these images need an output of {}, not {}", to_string(expected), to_string(output_));
    }
    return {data_.fingerprint(), settings().stored(), steps, samples()};
  }

  TaskBatch next() override { return next_with(&Batch::labels); }

  Evaluation evaluate(HeldOut which, Learner& learner) override {
    const ImageSet& set = held_out_set(data_, which);
    if (set.empty()) return {};
    if (data_.has_masks) {
      Evaluation scores = evaluation(std::ssize(set), count_pixels(set, learner), learner);
      scores.numbers["mean_iou"] = scores.confusion.macro().iou;
      return scores;
    }
    const auto name = [&](const Batch& batch, std::size_t place) -> const auto& {
      return set[detail::to_size(batch.images[place])].name;
    };
    return evaluation(std::ssize(set), count_rows(set, 1, learner, &Batch::labels, name), learner);
  }

  std::map<std::string, Picture> pictures(Predictions& predictions) override {
    if (!data_.has_masks || batch_->size == 0) return {};
    const std::string& name = data_.train[detail::to_size(batch_->images[0])].name;
    const std::vector<float> scores = predict(predictions, inputs(*batch_).slice(0, 1));
    std::vector<int> classes(detail::to_size(size().pixels()));
    for (std::size_t i = 0; i < classes.size(); ++i) {
      classes[i] = best_class(row_of(scores, i), name);
    }
    const PictureView image{batch_->pixels.data(), size()};
    const Palette palette = completed(data_.palette, output_.channels());
    return {{"mask", overlay(image, {batch_->labels.data(), classes.size()}, palette)},
            {"prediction", overlay(image, classes, palette)}};
  }

 private:
  ImageSettings settings() const { return {names_, data_.palette, data_.options, size()}; }

  /// An image's labels are not known until it is read, so they count as part of its contents.
  SampleList samples() const {
    SampleList result{.skips_unreadable = data_.options.skip_unreadable};
    for (const Subset subset : {Subset::train, Subset::validation, Subset::test}) {
      for (const Image& image : detail::set_of(data_, subset)) {
        const auto contents = detail::Digest().add(static_cast<Index>(image.checksum)).add(image.digest);
        result.readable.push_back({subset, image.name, "", contents.hex()});
      }
    }
    for (const SkippedVideo& image : data_.skipped) result.skipped.push_back({{image.subset, image.name}, image.cause});
    return result;
  }

  ConfusionMatrix count_pixels(const ImageSet& set, Learner& learner) const {
    const Segmenter segmenter(settings(), [&](const Segmenter::Window& window) {
      Inputs batch;
      batch.add(window.bytes.data(), window.bytes.dims(), window.normalisation);
      return predict(learner.predictions(), batch);
    });
    ConfusionMatrix counts(names_);
    for (Index i = loading_.rank; i < std::ssize(set); i += loading_.ranks) {
      const Image& image = set[detail::to_size(i)];
      const LabelledPicture truth = data_.read(image);
      const std::vector<int> classes = segmenter.classes(truth.picture.view(), image.name);
      for (std::size_t pixel = 0; pixel < classes.size(); ++pixel) {
        if (truth.labels[pixel] != unlabelled) counts.add(truth.labels[pixel], classes[pixel]);
      }
    }
    return counts;
  }
};

}  // namespace lockstep
