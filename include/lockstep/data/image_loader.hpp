// Loads batches of images. A mask is resized, cropped and flipped along with its image.
#pragma once

#include <vector>

#include "lockstep/data/images.hpp"
#include "lockstep/data/lighting.hpp"
#include "lockstep/data/prefetcher.hpp"
#include "lockstep/media/file.hpp"
#include "lockstep/media/resize.hpp"

namespace lockstep {

/// One rank's share of a batch.
struct ImageBatch : BatchPart {
  std::vector<std::uint8_t> pixels;   ///< [size][height][width][3], RGB
  std::vector<Affine> normalisation;  ///< [size][3], with the lighting
  std::vector<int> labels;            ///< [size], or with masks [size][height][width]; padding is `unlabelled`
  std::vector<Index> images;          ///< each one's index in the set
};

namespace detail {

/// Each new pixel takes the class under its centre.
inline std::vector<int> resize_labels(const std::vector<int>& labels, PictureSize from, PictureSize to) {
  std::vector<int> resized(to_size(to.pixels()));
  auto out = resized.begin();
  for (Index y = 0; y < to.height; ++y) {
    const int* row = labels.data() + (2 * y + 1) * from.height / to.height / 2 * from.width;
    for (Index x = 0; x < to.width; ++x) *out++ = row[(2 * x + 1) * from.width / to.width / 2];
  }
  return resized;
}

class ImageBatchMaker {
 public:
  using Batch = ImageBatch;

  ImageBatchMaker(const Images& images, const ImageSet& set, const LoaderOptions& options)
      : images_(images),
        set_(set),
        size_(PictureSize::checked(options.width, options.height)),
        labels_each_(images.has_masks ? size_.pixels() : 1),
        training_(options.training) {
    images.options.check(size_);
  }

  Index samples() const { return std::ssize(set_); }

  void lay_out(Batch& batch) const {
    batch.pixels.resize(to_size(batch.size * size_.bytes()));
    batch.normalisation.resize(to_size(batch.size * 3));
    batch.labels.resize(to_size(batch.size * labels_each_));
    batch.images.resize(to_size(batch.size));
  }

  void fill(Batch& batch, Index place, Index sample, const Random& random) const {
    const ImageOptions& options = images_.options;
    const Image& image = set_[to_size(sample)];
    const auto [picture, labels] = images_.read(image);
    const PictureSize own = picture.size, resized = naming(image.name, [&] { return options.resized(own, size_); });
    const Framing framing = training_ ? random_framing(random, options.crop, options.flip) : Framing{};
    const std::span pixels(batch.pixels.data() + place * size_.bytes(), to_size(size_.bytes()));
    crop_frame(resized == own ? picture.view() : resize(picture.view(), resized).view(), size_, framing, pixels.data());

    const auto jitter = [&](Index draw, double most) { return training_ ? most * (2 * random.uniform(draw) - 1) : 0; };
    const Lighting lighting{jitter(4, options.brightness), 1 + jitter(5, options.contrast)};
    std::ranges::copy(picture_affines(pixels, options.normalisation, lighting),
                      batch.normalisation.begin() + 3 * place);

    batch.images[to_size(place)] = sample;
    int* out = batch.labels.data() + place * labels_each_;
    if (images_.has_masks) {
      crop<1>(resize_labels(labels, own, resized).data(), resized, resized.width, size_, framing, unlabelled, out);
    } else {
      *out = labels[0];
    }
  }

 private:
  const Images& images_;
  const ImageSet& set_;
  PictureSize size_;
  Index labels_each_;
  bool training_;
};

}  // namespace detail

/// `loader.start(epoch); while (const ImageBatch* batch = loader.next()) ...`
class ImageLoader : public Prefetcher<detail::ImageBatchMaker> {
 public:
  /// `set` is one of the sets of `images`, and both must outlive this. `frames` and `windows` do not apply.
  ImageLoader(const Images& images, const ImageSet& set, const LoaderOptions& options)
      : Prefetcher({images, set, options}, options) {}
};

}  // namespace lockstep
