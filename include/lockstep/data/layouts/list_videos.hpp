// Tells a data set's layout, has its reader fill a listing, and checks that nothing was left unused.
#pragma once

#include "lockstep/data/layouts/accounting.hpp"
#include "lockstep/data/layouts/class_folders.hpp"
#include "lockstep/data/layouts/class_numbers.hpp"
#include "lockstep/data/layouts/hmdb51.hpp"
#include "lockstep/data/layouts/manifest.hpp"
#include "lockstep/data/layouts/sets_in_paths.hpp"
#include "lockstep/data/layouts/something_something.hpp"
#include "lockstep/data/layouts/ucf101.hpp"
#include "lockstep/data/layouts/video_lists.hpp"
#include "lockstep/media/video_options.hpp"

namespace lockstep::detail {

/// Each file is a manifest if it has a header, and otherwise a plain list.
inline Listing read_lists(const Inventory& inventory, const SetPaths& lists) {
  const VideoFinder finder(inventory);
  Listing listing;
  for (const auto& [subset, path] : lists) {
    const TextFile file(path);
    if (subset == Subset::train) file.refuse_empty();
    listing.add_list(path);
    if (auto table = find_manifest_header(file, subset)) {
      add_manifest(*table, subset, finder, listing);
    } else {
      add_video_list(file, subset, finder, listing);
    }
  }
  return listing;
}

/// The first layout that fits is read. `path` is a folder or a list.
inline Listing read_layout(const Path& path, const Inventory& inventory, int split) {
  const bool is_folder = std::filesystem::is_directory(path);
  if (const auto lists = is_folder ? find_ucf101_lists(path) : std::nullopt)
    return list_ucf101(inventory, *lists, split);
  if (is_folder && is_hmdb51(inventory)) return list_hmdb51(inventory, split);
  if (split != 1) throw Error("split {} was asked for, but neither UCF101's nor HMDB51's lists are there", split);
  if (!is_folder) {
    if (has_video_extension(path)) throw Error("expected a folder or a CSV manifest, not one video");
    return read_lists(inventory, {{Subset::train, path}});
  }
  if (const auto lists = find_something_something(inventory); !lists.empty()) {
    return list_something_something(inventory, lists);
  }
  if (const auto lists = find_set_lists(inventory, {".txt", ".list", ".lst", ".csv", ".tsv"}); !lists.empty()) {
    return read_lists(inventory, lists);
  }
  if (const auto manifest = find_manifest(inventory)) return read_lists(inventory, {{Subset::train, *manifest}});
  return list_class_folders(inventory);
}

inline Listing list_videos(const Path& path, const VideoOptions& options) {
  Inventory inventory = take_inventory(path, FileKind::video, options.cache.folder);
  Listing listing = read_layout(path, inventory, options.split);
  take_sets_from_paths(inventory.root, listing);
  if (listing.has(Subset::train)) number_classes(inventory, !std::filesystem::is_directory(path), listing);
  account_for_videos(path, inventory, listing);
  if (listing.videos.empty() && listing.used_files.empty()) {
    throw Error("no videos in this folder: expected a folder for each class, train.txt or a CSV manifest");
  }
  if (listing.class_names.size() == 1) {
    throw Error("{} would be the only class: give the folder that has a folder for each class, or label two or more",
                listing.class_names[0]);
  }
  listing.ignored = inventory.ignored;
  return listing;
}

}  // namespace lockstep::detail
