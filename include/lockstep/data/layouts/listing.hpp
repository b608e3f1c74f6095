// The videos that a layout names, before any of them is opened.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/core/shape.hpp"
#include "lockstep/data/layouts/names.hpp"
#include "lockstep/data/subset.hpp"

namespace lockstep::detail {

/// The set that a folder, a file's stem or a manifest's cell names.
inline std::optional<Subset> subset_named(const std::string& word) {
  if (is_one_of(word, {"train", "training"})) return Subset::train;
  if (is_one_of(word, {"val", "valid", "validation"})) return Subset::validation;
  if (is_one_of(word, {"test", "testing"})) return Subset::test;
  return std::nullopt;
}

/// The entries of a folder that are named for a set and have one of these extensions. Empty unless one is `train`.
inline std::map<Subset, Path> subset_entries(const Path& folder, Words extensions) {
  std::map<Subset, Path> found;
  for (const auto& entry : visible_entries(folder)) {
    const auto subset = subset_named(entry.path().stem().string());
    if (!subset || !is_one_of(entry.path().extension().string(), extensions)) continue;
    if (found.emplace(*subset, entry.path()).second) continue;
    throw Error("both {} and {} name the {} set: keep one", found[*subset].string(), entry.path().string(),
                subset_name(*subset));
  }
  return found.contains(Subset::train) ? found : std::map<Subset, Path>{};
}

struct ListedVideo {
  Path path;
  int label = 0;
  Subset subset = Subset::train;
  std::optional<Index> frames;  // as the list gives them
};

struct Listing {
  std::vector<std::string> class_names;
  std::vector<ListedVideo> videos{};
  bool has_classes = true;  // or else one name stands in for them, and no frame has a label

  bool has(Subset subset) const {
    return std::any_of(videos.begin(), videos.end(), [&](const ListedVideo& video) { return video.subset == subset; });
  }
};

/// Collects videos whose classes are known by name, and numbers the classes in natural order.
class ListingByName {
 public:
  void add(Path path, const std::string& class_name, Subset subset) {
    videos_.push_back({{std::move(path), 0, subset, {}}, class_name});
    trained_[{natural_key(class_name), class_name}] |= subset == Subset::train;
  }

  Listing finish() const {
    Listing listing;
    std::map<std::string, int> labels;
    std::map<std::string, std::string> spellings;
    for (const auto& [key, trained] : trained_) {
      const std::string& name = key.second;
      if (const auto [other, is_new] = spellings.emplace(lower_case(name), name); !is_new) {
        throw Error("the classes \"{}\" and \"{}\" differ only in letter case: spell them alike", other->second, name);
      }
      labels[name] = static_cast<int>(listing.class_names.size());
      listing.class_names.push_back(name);
    }
    for (const auto& [video, name] : videos_) {
      if (!trained_.at({natural_key(name), name})) {
        throw Error("{}: its class \"{}\" has no training videos{}", video.path.string(), name, hint_on_accents(name));
      }
      listing.videos.emplace_back(video).label = labels[name];
    }
    return listing;
  }

 private:
  std::vector<std::pair<ListedVideo, std::string>> videos_;
  std::map<std::pair<std::string, std::string>, bool> trained_;  // by natural key and name
};

}  // namespace lockstep::detail
