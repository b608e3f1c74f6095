// HMDB51's official lists: `CLASS_test_split1.txt` to `CLASS_test_split3.txt` for each class.
#pragma once

#include <string>

#include "lockstep/data/layouts/listing.hpp"
#include "lockstep/data/layouts/video_finder.hpp"

namespace lockstep::detail {

/// The class of such a list, or nothing for any other file.
inline std::optional<std::string> hmdb51_class(const Inventory& inventory, const FoundFile& file) {
  const std::string name = file.path.filename().string();
  const std::size_t end = name.rfind("_test_split");
  if (end == std::string::npos || !inventory.folder_names.contains(name.substr(0, end))) return std::nullopt;
  return name.substr(0, end);
}

inline bool is_hmdb51(const Inventory& inventory) {
  return std::ranges::any_of(inventory.files,
                             [&](const auto& file) { return hmdb51_class(inventory, file).has_value(); });
}

/// A line is `FILE ID`, where 1 is for training, 2 for testing, and 0 for neither.
inline Listing list_hmdb51(const Inventory& inventory, int split) {
  const VideoFinder finder(inventory);
  const std::string ending = fmt::format("_test_split{}.txt", split);
  Listing listing{.split_source = fmt::format("HMDB51's split {}", split)};
  for (const FoundFile& list : inventory.files) {
    const auto name = hmdb51_class(inventory, list);
    if (name) listing.used_files.push_back(list.path);
    if (!name || !list.path.string().ends_with(ending)) continue;
    const TextFile file(list.path);
    for (const TextLine& line : file.lines()) {
      std::string text = line.text;
      const Index id = take_last_number(text).value_or(-1);
      if (id < 0 || id > 2) throw file.error(line, "expected FILE and then 0, 1 or 2, not \"{}\"", trimmed(line.text));
      const Subset subset = id == 1 ? Subset::train : Subset::test;
      const Path video = finder.find(list.path, *name + "/" + bare(text), subset);
      if (id == 0) {
        listing.left_out["that this split does not use"].push_back(video);
      } else {
        listing.videos.push_back({video, subset, normalised(*name)});
      }
    }
  }
  if (listing.videos.empty()) throw Error("split {} needs lists named CLASS{}", split, ending);
  return listing;
}

}  // namespace lockstep::detail
