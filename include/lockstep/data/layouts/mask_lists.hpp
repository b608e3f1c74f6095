// The layout with `train.txt`, `val.txt` and `test.txt` of `IMAGE MASK` lines.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/data/layouts/list_words.hpp"
#include "lockstep/data/layouts/sets_in_paths.hpp"
#include "lockstep/data/layouts/split.hpp"

namespace lockstep::detail {

/// Paths may hold spaces, so the first ends at the first gap that follows an image's extension.
inline std::pair<std::string, std::string> image_and_mask(const TextFile& file, const TextLine& line) {
  const std::string text = trimmed(line.text);
  for (std::size_t gap = text.find_first_of(word_gaps); gap != std::string::npos;
       gap = text.find_first_of(word_gaps, gap + 1)) {
    const auto [image, mask] = split_at(text, gap);
    if (has_image_extension(image) && has_image_extension(mask)) return {image, mask};
  }
  throw file.error(line, "expected IMAGE MASK, a JPEG or PNG file and then a PNG file, not \"{}\"", text);
}

struct MaskListing {
  Listing images{.has_classes = false};  // parted and thinned as videos are
  std::map<Path, Path> masks;
};

inline MaskListing list_masked_images(const Path& root, Index limit, const IsReadable& is_readable) {
  if (!std::filesystem::is_directory(root)) throw Error("expected the folder that holds train.txt");
  Inventory inventory = take_inventory(root, FileKind::picture);
  const SetPaths lists = find_set_lists(inventory, {".txt", ".list", ".lst"});
  if (lists.empty()) throw Error("train.txt is missing: it lists the training images, with IMAGE MASK on each line");
  MaskListing listed;
  for (const auto& [subset, path] : lists) {
    const TextFile file(path);
    listed.images.add_list(path);
    if (subset == Subset::train) file.refuse_empty();
    for (const TextLine& line : file.lines()) {
      const auto [first, second] = image_and_mask(file, line);
      const Path image = listed_path(root, first), mask = listed_path(root, second);
      if (image == mask) throw file.error(line, "{} is given as its own mask", first);
      if (listed.masks.try_emplace(image, mask).first->second != mask) {
        throw file.error(line, "{} was listed before, with another mask", first);
      }
      listed.images.videos.push_back({image, subset});
      listed.images.used_files.push_back(mask);
    }
  }
  Listing& images = listed.images;
  for (const char* name : {"classes.txt", "palette.txt"}) {
    if (const auto file = find_entry(root, {name})) images.used_files.push_back(*file);
  }
  // A picture beside the lists is a preview, unless the listed images lie there too.
  const auto is_on_top = [&](const ListedVideo& image) { return image.path == root / image.path.filename(); };
  if (std::ranges::none_of(images.videos, is_on_top)) {
    std::erase_if(inventory.samples, [](const FoundFile& picture) { return picture.depth() == 0; });
  }
  take_sets_from_paths(root, images);
  const Listing whole = images;
  choose_videos(images, {.limit = limit}, is_readable);
  refuse_unused(inventory, whole, "images");
  return listed;
}

}  // namespace lockstep::detail
