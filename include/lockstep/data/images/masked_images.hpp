// Opens a data set of images and masks, and settles what the masks' values mean.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/data/image_readers.hpp"
#include "lockstep/data/images/image_stamp.hpp"
#include "lockstep/data/images/mask_values.hpp"
#include "lockstep/data/layouts/class_names.hpp"
#include "lockstep/data/layouts/mask_lists.hpp"
#include "lockstep/data/on_all_cores.hpp"
#include "lockstep/media/content_digest.hpp"
#include "lockstep/media/images/image_header.hpp"

namespace lockstep {

namespace detail {

struct MaskStamps {
  ImageStamp image, mask;
};

struct MaskSurvey {
  std::map<int, Index> pixels;  // by value
  std::string fault;
  MaskStamps stamps{};
  std::string digest{};  // of both files
};

inline MaskSurvey survey_mask(const Path& image, const Path& path, const ColourTable& colours, bool decode_image) try {
  if (decode_image) read_image(image);
  MaskSurvey survey;
  const auto stamp_and_measure = [](const Path& picture, ImageStamp& stamp) {
    return naming(picture, [&] {
      const LocalFile file(picture);
      const std::string bytes = file.contents();
      stamp = {file, bytes};
      return image_header(bytes).shown();
    });
  };
  const PictureSize size = stamp_and_measure(image, survey.stamps.image);
  stamp_and_measure(path, survey.stamps.mask);
  const Mask mask = read_mask(path, colours);
  if (mask.size != size) {
    throw Error("{}: it is {}x{}, but its image is {}x{}", path.string(), mask.size.width, mask.size.height, size.width,
                size.height);
  }
  std::vector<Index> counts(to_size(std::ranges::max(mask.classes)) + 1);
  for (const std::size_t value : mask.classes) ++counts[value];
  survey.digest = Digest().add(content_digest(image)).add(content_digest(path)).hex();
  for (std::size_t value = 0; value < counts.size(); ++value) {
    if (counts[value] > 0) survey.pixels[static_cast<int>(value)] = counts[value];
  }
  return survey;
} catch (const Error& error) {
  return {{}, error.what()};
}

inline bool is_readable_image(const Path& path) try {
  read_image(path);
  return true;
} catch (const Error&) {
  return false;
}

inline LabelledPicture read_masked_image(const Path& image, const Path& mask, const MaskStamps& stamps,
                                         const MaskValues& values) {
  const Mask stored = read_mask(mask, values.colours);
  std::vector<int> labels(stored.classes.size());
  std::ranges::transform(stored.classes, labels.begin(), [&](int value) { return values.label(value); });
  Picture picture = read_image(image);
  naming(mask, [&] { stamps.mask.check(mask); });
  naming(image, [&] { stamps.image.check(image); });
  return {std::move(picture), std::move(labels)};
}

inline void read_classes(const Path& root, Images& images) {
  if (const auto path = find_entry(root, {"classes.txt"})) images.class_names = read_class_names(*path);
  if (const auto path = find_entry(root, {"palette.txt"})) images.palette = read_palette(*path);
  if (images.class_names.empty()) images.class_names = numbered_classes(std::ssize(images.palette));
  if (!images.palette.empty() && images.palette.size() != images.class_names.size()) {
    throw Error("classes.txt has {} classes, but palette.txt has {}", images.class_count(), images.palette.size());
  }
}

inline void add_masked_images(const MaskListing& listed, std::optional<int> ignored, Images& images) {
  ColourTable colours;
  for (std::uint16_t number = 0; const Rgb& colour : images.palette) colours[colour] = number++;
  const std::vector<ListedVideo>& items = listed.images.videos;
  std::vector<MaskSurvey> surveys(items.size());
  on_all_cores(items.size(), [&](std::size_t i) {
    surveys[i] = survey_mask(items[i].path, listed.masks.at(items[i].path), colours, images.options.skip_unreadable);
  });
  MaskCensus found;
  std::string faults;
  for (std::size_t i = 0; const MaskSurvey& survey : surveys) {
    found.add(listed.masks.at(items[i++].path).string(), survey.pixels, ignored);
    if (!survey.fault.empty()) faults += "\n  " + survey.fault;
  }
  if (!faults.empty() && (!images.options.skip_unreadable || found.pixels.empty()))
    throw Error("some images or masks cannot be read:{}", faults);

  const auto values = std::make_shared<const MaskValues>(found, images.class_count(), ignored, colours);
  if (values->classes < 2) throw Error("there are fewer than 2 classes: name them all in classes.txt");
  if (images.class_names.empty()) images.class_names = numbered_classes(values->classes);
  images.class_sizes.resize(images.class_names.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Path image = absolute(items[i].path), mask = listed.masks.at(items[i].path);
    if (!surveys[i].fault.empty()) {
      images.skipped.push_back({items[i].path.string(), items[i].subset, 0, surveys[i].fault});
      continue;
    }
    Digest checksum;
    for (const auto& [value, count] : surveys[i].pixels) {
      const int label = values->label(value);
      if (label >= values->classes) {
        throw Error("{}: it holds class {}, but only 0 to {} are named", mask.string(), value, values->classes - 1);
      }
      if (label != unlabelled && items[i].subset == Subset::train) images.class_sizes[to_size(label)] += count;
      checksum.add(label).add(count);
    }
    const auto read = [image, mask = absolute(mask), stamps = surveys[i].stamps, values] {
      return read_masked_image(image, mask, stamps, *values);
    };
    set_of(images, items[i].subset).push_back({items[i].path.string(), read, checksum.bits(), surveys[i].digest});
  }
}

}  // namespace detail

LOCKSTEP_COMPILED Images open_masked_images(const std::filesystem::path& path, const ImageOptions& options,
                                            std::optional<int> ignored) {
  options.check();
  return detail::naming(path, [&] {
    const detail::MaskListing listed = detail::list_masked_images(path, options.limit, detail::is_readable_image);
    Images images{.options = options, .has_masks = true};
    detail::read_classes(path, images);
    detail::add_masked_images(listed, ignored, images);
    return images;
  });
}

}  // namespace lockstep
