// The layout with a folder for each class, alone or under a folder for each set.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lockstep/data/layouts/listing.hpp"

namespace lockstep::detail {

/// The top folders that are sets. A name that only mentions a set may be a class, as `training dog` is, so such names
/// count only if every folder has one.
inline SetPaths find_set_folders(const Inventory& inventory) {
  std::set<std::string> tops;
  for (const FoundFile& video : inventory.samples) {
    if (video.depth() > 0) tops.insert(video.relative.begin()->string());
  }
  const bool are_all_sets =
      std::ranges::all_of(tops, [](const auto& top) { return subset_mentioned(top).has_value(); });
  SetPaths sets;
  for (const std::string& top : tops) {
    if (const auto subset = are_all_sets ? subset_mentioned(top) : subset_named(top)) add_set_path(sets, *subset, top);
  }
  return sets;
}

/// Refuses folders inside the class folders that may be the real classes, as in `alice/wave/1.mp4`. Numbered ones, as
/// in `wave/day 1/1.mp4`, are only shelves, unless the class folders are numbered too.
class InnerFolders {
 public:
  void add(const std::string& outer, const std::string& inner) {
    // A numbered class is like `3`, `A01` or `action_3`.
    const bool is_like_class = (inner.size() <= 3 && words_in_name(inner).empty()) ||
                               has_word(inner, {"class", "label", "action", "activity", "gesture", "a", "c"});
    if (subset_named(inner) || (has_word(inner, container_words) && !is_like_class)) return;
    if (!has_digit(inner) || has_digit(outer) || is_like_class) ++videos_[inner][outer];
  }

  void refuse_if_classes() const {
    std::vector<std::string> suspects;
    for (const auto& [inner, outers] : videos_) {
      // A folder of one video, or a numbered one in one class, may be just the name of a recording.
      const bool is_shared = outers.size() > 1;
      const bool holds_several = std::ranges::any_of(outers, [](const auto& outer) { return outer.second > 1; });
      const bool under_numbers = has_digit(outers.begin()->first);
      if (has_digit(inner) ? is_shared && (holds_several || under_numbers) : is_shared || holds_several) {
        suspects.push_back(outers.begin()->first + "/" + inner);
      }
    }
    if (suspects.size() < 2) return;
    throw Error("in {} and {}, either level of folders may name the classes: list the videos in a CSV manifest",
                suspects[0], suspects[1]);
  }

 private:
  static bool has_digit(const std::string& name) { return std::ranges::any_of(name, is_digit); }

  std::map<std::string, std::map<std::string, Index>> videos_;  // by inner and outer folder
};

/// Videos that lie in no class folder stay unlisted, for the accounting to refuse.
inline Listing list_class_folders(const Inventory& inventory) {
  const SetPaths sets = find_set_folders(inventory);
  std::set<Path> frame_folders;
  for (const FoundFile& video : inventory.samples) {
    if (video.frames > 0) frame_folders.insert(video.relative);
  }
  Listing listing;
  InnerFolders inner;
  for (const FoundFile& video : inventory.samples) {
    if (frame_folders.contains(video.relative.parent_path())) continue;
    std::vector<std::string> folders;
    for (const Path& folder : video.relative.parent_path()) folders.push_back(normalised(folder.string()));
    const auto set = std::ranges::find(sets, *video.relative.begin(), &SetPaths::value_type::second);
    if (!sets.empty() && set == sets.end()) continue;
    const Subset subset = sets.empty() ? Subset::train : set->first;
    if (!sets.empty()) folders.erase(folders.begin());
    if (!folders.empty()) {
      for (std::size_t i = 1; i < folders.size(); ++i) inner.add(folders[0], folders[i]);
      listing.videos.push_back({video.path, subset, folders[0]});
    } else if (subset == Subset::test && sets.contains(Subset::train)) {
      listing.leave_out_unlabelled(video.path);
    }
  }
  for (const auto& [subset, folder] : sets) {
    listing.split_source += (listing.split_source.empty() ? "the folders " : ", ") + folder.string();
    if (listing.has(subset) || (subset == Subset::test && !listing.left_out.empty())) continue;
    throw Error(
        "{0} is taken for the {1} set, but has no folder of videos for a class: if {0} is a class, rename it "
        "or list the videos in a CSV manifest",
        folder.string(), subset_name(subset));
  }
  if (listing.has(Subset::test) && !listing.left_out.empty()) listing.left_out.clear();  // strays, not a whole set
  const auto is_other_class = [&](const ListedVideo& video) {
    return video.class_name != listing.videos[0].class_name;
  };
  if (std::ranges::none_of(listing.videos, is_other_class)) return listing;  // one class is refused anyway
  inner.refuse_if_classes();
  std::erase_if(listing.videos, [](const ListedVideo& video) {
    return is_one_of(video.class_name,
                     {"unlabelled", "unlabeled", "unsorted", "videos", "clips", "frames", "rawframes"});
  });
  return listing;
}

}  // namespace lockstep::detail
