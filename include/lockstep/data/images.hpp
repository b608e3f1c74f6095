// A data set of images, each with one class or with a class for every pixel.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "lockstep/core/digest.hpp"
#include "lockstep/data/framing.hpp"
#include "lockstep/data/subset.hpp"
#include "lockstep/media/palette.hpp"

namespace lockstep {

/// How images are chosen, resized and augmented.
struct ImageOptions {
  int short_side = 0;  ///< of a resized image; with 0, images just cover the network's width and height
  Index limit = 0;     ///< if above 0, keep at most so many images of each set
  Crop crop = Crop::random;
  bool flip = false;      ///< mirror half of the training images
  double brightness = 0;  ///< add or take up to this fraction of white, in training
  double contrast = 0;    ///< stretch each channel about its mean by 1 plus or minus up to this, in training
  Normalisation normalisation{};
  /// For `open_masked_images`: decode every image on opening, and leave out unreadable ones in place of stopping.
  bool skip_unreadable = false;

  /// The size that an image takes before a `window` is cut from it.
  PictureSize resized(PictureSize image, PictureSize window) const {
    return resized_size(image, window, {.short_side = short_side});
  }

  /// Throws if a value makes no sense.
  void check() const {
    detail::require_option(short_side >= 0, "short_side must be 0 or more", short_side);
    detail::require_option(limit >= 0, "limit must be 0 or more", limit);
    detail::require_option(brightness >= 0 && brightness <= 1, "brightness must be from 0 to 1", brightness);
    detail::require_option(contrast >= 0 && contrast < 1, "contrast must be at least 0 and below 1", contrast);
    normalisation.check();
  }

  /// Also throws if images would be resized to less than the crop that is cut from them.
  void check(PictureSize crop_size) const {
    check();
    detail::require_short_side(short_side, crop_size);
  }
};

/// What reading an `Image` gives.
struct LabelledPicture {
  Picture picture;
  std::vector<int> labels;  ///< one, or with masks [height][width], some of which may be `unlabelled`
};

/// One sample, which is read only when it is needed.
struct Image {
  std::string name;                       ///< for messages
  std::function<LabelledPicture()> read;  ///< several threads call it at once
  std::uint64_t checksum = 0;             ///< tells it from other images of its name
  std::string digest{};                   ///< of its contents, by which a resumed run notices a change; may be empty
};

using ImageSet = std::vector<Image>;

/// What `open_cifar` and `open_masked_images` give. Fill one in for images of your own.
struct Images {
  ImageSet train{}, validation{}, test{};
  std::vector<std::string> class_names{};
  ImageOptions options;
  bool has_masks = false;
  Palette palette{};                    ///< may be empty
  std::vector<Index> class_sizes{};     ///< from `open_masked_images`: the training set's pixels of each class
  std::vector<SkippedVideo> skipped{};  ///< the images that `skip_unreadable` left out

  int class_count() const { return static_cast<int>(class_names.size()); }

  /// `10 classes: 50000 training, 0 validation and 10000 test images`
  std::string summary() const {
    return fmt::format("{} classes: {} training, {} validation and {} test images{}", class_count(), train.size(),
                       validation.size(), test.size(),
                       skipped.empty() ? "" : fmt::format("; {} skipped as unreadable", skipped.size()));
  }

  /// Equal for the same classes and the same images in the same order, wherever they are stored.
  std::string fingerprint() const {
    detail::Digest digest, contents;
    for (const std::string& name : class_names) digest.add(name);
    for (const ImageSet* set : {&train, &validation, &test}) {
      digest.add(std::ssize(*set));
      for (const Image& image : *set) {
        digest.add(std::filesystem::path(image.name).filename().string()).add(static_cast<Index>(image.checksum));
        contents.add(image.digest);
      }
    }
    return detail::fingerprint(digest, contents);
  }

  /// Reads an image, and throws unless its labels are as this data set says.
  LabelledPicture read(const Image& image) const {
    LabelledPicture found = image.read();
    const PictureSize size = PictureSize::checked(found.picture.size.width, found.picture.size.height);
    if (const Index expected = has_masks ? size.pixels() : 1; std::ssize(found.labels) != expected) {
      throw Error("{}: it has {} labels, not {}", image.name, found.labels.size(), expected);
    }
    for (const int label : found.labels) {
      if ((label >= 0 && label < class_count()) || label == unlabelled) continue;
      throw Error("{}: label {} is out of range for {} classes", image.name, label, class_count());
    }
    return found;
  }
};

/// Weights for a loss that make rare classes count as common ones do: the median size over each class's own.
/// A class that never occurs gets 0.
inline std::vector<float> balancing_weights(const std::vector<Index>& class_sizes) {
  std::vector<Index> present = class_sizes;
  std::erase(present, 0);
  std::ranges::sort(present);
  std::vector<float> weights(class_sizes.size());
  std::ranges::transform(class_sizes, weights.begin(), [&](Index size) {
    return size == 0 ? 0 : static_cast<float>(present[present.size() / 2]) / static_cast<float>(size);
  });
  return weights;
}

}  // namespace lockstep
