// Holds out a part of the training videos where a layout does not, and thins the sets.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "lockstep/data/layouts/groups.hpp"
#include "lockstep/media/video_options.hpp"

namespace lockstep::detail {

/// The training videos in whole groups. A group may have videos of several classes.
struct TrainingGroups {
  TrainingGroups(const Listing& listing, VideoGroups& groups) {
    std::vector<std::tuple<std::string, Path, std::size_t>> by_name;
    for (std::size_t i = 0; i < listing.videos.size(); ++i) {
      if (listing.videos[i].subset != Subset::train) continue;
      const Path path = listing.videos[i].path.lexically_normal();
      by_name.emplace_back(natural_key(nfc(path.string())), path, i);
    }
    std::sort(by_name.begin(), by_name.end());
    for (const auto& [key, path, i] : by_name) {
      const int label = listing.videos[i].label;
      if (sizes[groups.of(i)][label]++ == 0) of_class[label].push_back(groups.of(i));
    }
  }

  std::map<int, std::vector<std::size_t>> of_class;   // in the natural order of each group's first video
  std::map<std::size_t, std::map<int, Index>> sizes;  // each group's videos of each class
};

/// How far from the end of a class its held-out stretch lies, from 0 to 1. Multiples of the golden ratio fall evenly
/// over that range, so successive seeds give stretches far apart, and seed 0 gives the last.
inline double stretch_position(std::uint64_t seed) {
  return std::ldexp(static_cast<double>(seed * 0x9e3779b97f4a7c15U), -64);
}

/// Moves about `fraction` of each class from training to `subset`, in whole groups. Clips of one recording have
/// neighbouring names, so it takes a contiguous stretch: a random choice would put most recordings on both sides.
/// A class gives one group at least, unless that would leave some class without any.
inline void hold_out(Listing& listing, VideoGroups& groups, Subset subset, double fraction, std::uint64_t seed) {
  const TrainingGroups training(listing, groups);
  std::map<int, Index> groups_left;
  for (const auto& [label, members] : training.of_class) groups_left[label] = std::ssize(members);
  std::set<std::size_t> held;
  for (const auto& each_class : training.of_class) {
    const auto& [label, members] = each_class;
    const auto size = [&](std::size_t group) {
      return static_cast<double>(training.sizes.at(group).at(each_class.first));
    };
    double total = 0, taken = 0;
    for (const std::size_t group : members) {
      total += size(group);
      if (held.contains(group)) taken += size(group);  // along with an earlier class
    }
    double to_pass = stretch_position(seed) * (1 - fraction) * total;
    for (auto group = members.rbegin(); group != members.rend(); ++group) {
      const std::map<int, Index>& classes = training.sizes.at(*group);
      const auto is_last = [&](const auto& part) { return groups_left[part.first] == 1; };
      to_pass -= size(*group);
      const bool is_passed = to_pass > -size(*group) / 2 && std::next(group) != members.rend();
      if (is_passed || held.contains(*group) || std::ranges::any_of(classes, is_last)) continue;
      if (taken > 0 && fraction * total - taken < size(*group) / 2) break;
      held.insert(*group);
      taken += size(*group);
      for (const auto& part : classes) --groups_left[part.first];
    }
  }
  for (std::size_t i = 0; i < listing.videos.size(); ++i) {
    if (held.contains(groups.of(i))) listing.videos[i].subset = subset;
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

/// Checks the sets that the layout gave, makes those that it did not, and thins them. Only names and equal contents
/// decide, so a video that cannot be opened keeps its place, and the others keep theirs.
inline void choose_videos(Listing& listing, const VideoOptions& options, const IsReadable& is_readable) {
  if (!listing.has(Subset::train)) throw Error("there are no training videos");
  VideoGroups groups(listing, is_readable);
  if (!listing.holds_out()) listing.split_source.clear();
  const auto make = [&](Subset subset, double fraction) {
    if (fraction == 0) return;
    hold_out(listing, groups, subset, fraction, options.split_seed);
    listing.split_source +=
        fmt::format("{}the {} set is a stretch of {:g}% of each class in name order (split_seed {}){}",
                    listing.split_source.empty() ? "" : "; ", subset_name(subset), 100 * fraction, options.split_seed,
                    listing.group_source.empty() ? "" : ", in whole groups of " + listing.group_source);
  };
  if (!listing.has(Subset::validation)) {
    if (!listing.has(Subset::test)) make(Subset::test, options.test_fraction);
    make(Subset::validation, options.validation_fraction);
  }
  if (!listing.holds_out()) listing.split_source = "nothing is held out";
  if (options.limit > 0) keep_at_most(listing, options.limit);
}

}  // namespace lockstep::detail
