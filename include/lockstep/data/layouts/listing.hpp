// The videos that a layout names, before any of them is opened. Every layout's reader fills one `Listing`.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/data/layouts/inventory.hpp"

namespace lockstep::detail {

struct ListedVideo {
  Path path;
  Subset subset = Subset::train;
  std::string class_name{};
  std::optional<Index> frames{};  // as the list gives them
  std::string group{};            // videos with the same one stay in one set
  int label = 0;                  // `number_classes` sets it
};

struct Listing {
  std::vector<ListedVideo> videos{};
  std::vector<std::string> class_names{};  // a reader sets them only if its layout numbers the classes
  bool has_classes = true;                 // false for masks and questions
  bool sets_may_share_groups = false;      // true if the groups only guide the automatic split
  std::vector<Path> used_files{};          // the lists that were read, and those of the layout's other splits
  std::map<std::string, std::vector<Path>> left_out{};  // videos that the layout itself excludes, by the reason
  std::string split_source{};                           // what named the sets, in words
  std::string group_source{};                           // what named the groups, in words
  Index ignored = 0;                                    // files and folders that the ignore file names

  bool has(Subset subset) const {
    return std::ranges::any_of(videos, [&](const ListedVideo& video) { return video.subset == subset; });
  }

  bool holds_out() const { return has(Subset::validation) || has(Subset::test); }

  void leave_out_unlabelled(const Path& video) { left_out["of the test set, which have no labels"].push_back(video); }

  /// Notes a list that was read, as a source of the split.
  void add_list(const Path& list) {
    used_files.push_back(list);
    split_source += (split_source.empty() ? "" : ", ") + list.filename().string();
  }
};

using SetPaths = std::map<Subset, Path>;

inline void add_set_path(SetPaths& paths, Subset subset, const Path& path) {
  const auto [other, is_new] = paths.emplace(subset, path);
  if (is_new) return;
  throw Error("both {} and {} name the {} set: keep one, or name the other in {}", other->second.string(),
              path.string(), subset_name(subset), ignore_file);
}

/// The files with one of these extensions that are named for a set, in the data set's folder or one below it.
/// Empty unless one is for training.
inline SetPaths find_set_lists(const Inventory& inventory, Words extensions) {
  std::vector<std::pair<Subset, Path>> found;
  for (const FoundFile& file : inventory.files) {
    if (file.depth() > 1 || !is_one_of(file.path.extension().string(), extensions)) continue;
    auto subset = subset_mentioned(file.path.stem().string());
    if (!subset && file.kind == FileKind::text_table) subset = subset_named(file.relative.parent_path().string());
    if (subset) found.emplace_back(*subset, file.path);
  }
  if (std::ranges::none_of(found, [](const auto& list) { return list.first == Subset::train; })) return {};
  SetPaths lists;
  for (const auto& [subset, path] : found) add_set_path(lists, subset, path);
  return lists;
}

}  // namespace lockstep::detail
