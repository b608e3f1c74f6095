// Parts a listing into sets that share no video, and thins them.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "lockstep/data/digest.hpp"
#include "lockstep/data/layouts/listing.hpp"
#include "lockstep/data/picture.hpp"

namespace lockstep::detail {

/// Clips cut from one recording share a name up to `_gNN_`, as in `v_Archery_g02_c06.avi`. Others stand alone.
inline std::string group_of(const Path& path) {
  std::string name = path.filename().string();
  for (std::size_t at = name.find("_g"); at != std::string::npos; at = name.find("_g", at + 1)) {
    const std::size_t end = name.find_first_not_of("0123456789", at + 2);
    if (end > at + 2 && end < name.size() && name[end] == '_') return name.substr(0, end);
  }
  return name;
}

/// Moves about `fraction` of each class from training to `subset`, in whole groups. A class with two groups or more
/// gives one at least and keeps one at least. The choice depends on the seed and the files' names alone.
inline void hold_out(Listing& listing, Subset subset, double fraction, std::uint64_t seed) {
  using Groups = std::map<std::uint64_t, std::vector<ListedVideo*>>;  // in a random order
  if (fraction == 0) return;
  std::vector<Groups> classes(listing.class_names.size());
  std::vector<double> owed(classes.size());
  for (ListedVideo& video : listing.videos) {
    if (video.subset != Subset::train) continue;
    const auto order = Digest().add(static_cast<Index>(seed)).add(group_of(video.path)).bits();
    classes[to_size(video.label)][order].push_back(&video);
    owed[to_size(video.label)] += fraction;
  }
  for (std::size_t label = 0; label < classes.size(); ++label) {
    std::size_t moved = 0;
    for (const auto& [order, group] : classes[label]) {
      const auto size = static_cast<double>(group.size());
      if (moved + 1 == classes[label].size() || (moved > 0 && owed[label] < size / 2)) break;
      for (ListedVideo* video : group) video->subset = subset;
      owed[label] -= size;
      ++moved;
    }
  }
}

/// Refuses a video that is in two sets or two classes, under whatever names and links.
inline void check_disjoint(const Listing& listing) {
  std::map<std::pair<dev_t, ino_t>, const ListedVideo*> seen;
  for (const ListedVideo& video : listing.videos) {
    struct stat status {};
    if (::stat(video.path.c_str(), &status) != 0) continue;  // it will be reported with the unreadable ones
    const ListedVideo& first = *seen.try_emplace({status.st_dev, status.st_ino}, &video).first->second;
    const std::string name =
        video.path.string() + (first.path == video.path ? "" : ", the same file as " + first.path.string() + ",");
    if (first.subset != video.subset) {
      throw Error("{} is in both the {} and the {} set", name, subset_name(first.subset), subset_name(video.subset));
    }
    if (first.label != video.label) {
      throw Error("{} is labelled both \"{}\" and \"{}\"", name, listing.class_names[to_size(first.label)],
                  listing.class_names[to_size(video.label)]);
    }
  }
}

/// Keeps at most `limit` videos of each set, taking from the classes in turn, and leaves their order alone.
inline void keep_at_most(Listing& listing, Index limit) {
  std::map<std::pair<Subset, int>, Index> turns;
  std::vector<std::tuple<Index, int, std::size_t>> queue;  // turn, label, position
  for (std::size_t i = 0; i < listing.videos.size(); ++i) {
    const ListedVideo& video = listing.videos[i];
    queue.emplace_back(turns[{video.subset, video.label}]++, video.label, i);
  }
  std::sort(queue.begin(), queue.end());
  std::map<Subset, Index> kept;
  for (const auto& [turn, label, i] : queue) {
    if (++kept[listing.videos[i].subset] > limit) listing.videos[i].path.clear();
  }
  std::erase_if(listing.videos, [](const ListedVideo& video) { return video.path.empty(); });
}

}  // namespace lockstep::detail
