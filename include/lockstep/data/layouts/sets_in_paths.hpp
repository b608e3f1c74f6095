// Takes a split from the videos' own paths, where the layout has named none.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "lockstep/data/layouts/listing.hpp"

namespace lockstep::detail {

/// The set of each video by the last part of its path for which `subset_of` gives one. A class is not a set.
inline std::vector<std::optional<Subset>> sets_by_path(const Path& root, const Listing& listing, auto subset_of) {
  std::vector<std::optional<Subset>> sets;
  const Path top = std::filesystem::absolute(root / "").lexically_normal();
  for (const ListedVideo& video : listing.videos) {
    std::optional<Subset>& set = sets.emplace_back();
    const Path relative = std::filesystem::absolute(video.path).lexically_normal().lexically_relative(top);
    for (auto part = relative.begin(); part != relative.end(); ++part) {
      const auto named = subset_of(part->string(), /*is_folder=*/std::next(part) != relative.end());
      if (named && normalised(part->string()) != video.class_name) set = named;
    }
  }
  return sets;
}

/// Reads `wave/test/1.mp4`, `wave/test_1.mp4`, or a manifest of `train/1.mp4` and `val/2.mp4`, if every path names its
/// set. If only some lie in a folder that is named for a held-out set, they must not be trained on unnoticed.
inline void take_sets_from_paths(const Path& root, Listing& listing) {
  if (listing.holds_out()) return;
  const auto by_folder = sets_by_path(root, listing, [](const std::string& part, bool is_folder) {
    return is_folder ? subset_named(part) : std::nullopt;
  });
  const auto by_mention =
      sets_by_path(root, listing, [](const std::string& part, bool /*is_folder*/) { return subset_mentioned(part); });
  const bool has_set_folders = std::ranges::any_of(by_folder, [](const auto& set) { return set.has_value(); });
  const auto& sets = has_set_folders ? by_folder : by_mention;
  const std::set<std::optional<Subset>> distinct(sets.begin(), sets.end());
  if (distinct.size() < 2) return;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const Subset subset = sets[i].value_or(Subset::train);
    if (!distinct.contains(std::nullopt)) {
      listing.videos[i].subset = subset;
      listing.split_source = "the sets that the paths name";
    } else if (has_set_folders && subset != Subset::train) {
      throw Error("{} lies in a folder of the {} set, but others lie in no set's folder: list the sets outright",
                  listing.videos[i].path.string(), subset_name(subset));
    }
  }
}

}  // namespace lockstep::detail
