// Which videos must stay in one set: copies of each other, and clips of one recording or one named group.
#pragma once

#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/data/layouts/accounting.hpp"
#include "lockstep/data/layouts/copies.hpp"

namespace lockstep::detail {

/// Clips cut from one recording share a name up to `_gNN_`, as in `v_Archery_g02_c06.avi`.
inline std::optional<std::string> recording_of(const std::string& name) {
  for (std::size_t at = name.find("_g"); at != std::string::npos; at = name.find("_g", at + 1)) {
    const std::size_t end = name.find_first_not_of("0123456789", at + 2);
    if (end > at + 2 && end < name.size() && name[end] == '_') return name.substr(0, end);
  }
  return std::nullopt;
}

using IsReadable = std::function<bool(const Path&)>;

/// A union-find over a listing's videos. Making it throws if the listing's own sets part a group.
class VideoGroups {
 public:
  /// Broken files are often equal, as empty ones are. `is_readable` keeps those from counting as copies.
  VideoGroups(const Listing& listing, const IsReadable& is_readable)
      : listing_(listing), parents_(listing.videos.size()) {
    std::iota(parents_.begin(), parents_.end(), std::size_t{0});
    join_copies(join_links(), is_readable);
    join_named_groups();
    join_formats();
  }

  /// The same number for all videos of a group.
  std::size_t of(std::size_t video) {
    while (parents_[video] != video) video = parents_[video] = parents_[parents_[video]];
    return video;
  }

 private:
  void join(std::size_t first, std::size_t second, const std::string& relation, const char* fix) {
    const ListedVideo &one = listing_.videos[first], &other = listing_.videos[second];
    if (one.subset != other.subset) {
      throw Error("{} is in the {} set, but {} {}, which is in the {} set: {}", other.path.string(),
                  subset_name(other.subset), relation, one.path.string(), subset_name(one.subset), fix);
    }
    parents_[of(second)] = of(first);
  }

  /// Joins the names of one file, and returns one video for each file.
  std::vector<std::size_t> join_links() {
    std::vector<std::size_t> distinct;
    std::map<FileIdentity, std::size_t> seen;
    for (std::size_t i = 0; i < listing_.videos.size(); ++i) {
      const ListedVideo& video = listing_.videos[i];
      const FileIdentity identity = identity_of(video.path);
      if (!identity) continue;  // it will be reported with the unreadable ones
      const std::size_t earlier = seen.try_emplace(identity, i).first->second;
      if (earlier == i) distinct.push_back(i);
      const ListedVideo& first = listing_.videos[earlier];
      const std::string name =
          video.path.string() + (first.path == video.path ? "" : ", the same file as " + first.path.string() + ",");
      if (first.subset != video.subset) {
        throw Error("{} is in both the {} and the {} set", name, subset_name(first.subset), subset_name(video.subset));
      }
      if (first.label != video.label) {
        throw Error("{} is labelled both \"{}\" and \"{}\"", name, first.class_name, video.class_name);
      }
      parents_[i] = earlier;
    }
    return distinct;
  }

  void join_copies(const std::vector<std::size_t>& videos, const IsReadable& is_readable) {
    std::vector<Path> paths;
    paths.reserve(videos.size());
    for (const std::size_t video : videos) paths.push_back(listing_.videos[video].path);
    for (const std::vector<std::size_t>& copies : find_copies(paths)) {
      if (!is_readable(paths[copies[0]])) continue;
      for (const std::size_t copy : copies) join(videos[copies[0]], videos[copy], "is a copy of", "remove one of them");
    }
  }

  void join_named_groups() {
    // Where sets may share a group, each set has its own part of it.
    std::map<std::pair<std::string, Subset>, std::size_t> groups;
    std::map<std::pair<std::string, int>, std::size_t> recordings;
    const bool has_own_groups = !listing_.group_source.empty() && !listing_.sets_may_share_groups;
    for (std::size_t i = 0; i < listing_.videos.size(); ++i) {
      const ListedVideo& video = listing_.videos[i];
      if (!video.group.empty()) {
        const Subset part = listing_.sets_may_share_groups ? video.subset : Subset::train;
        join(groups.try_emplace({video.group, part}, i).first->second, i,
             fmt::format("shares the group \"{}\" with", video.group), "keep each group in one set");
      }
      const auto recording = recording_of(video.path.filename().string());
      if (!recording || (has_own_groups && !video.group.empty())) continue;
      join(recordings.try_emplace({*recording, video.label}, i).first->second, i,
           fmt::format("comes from the recording {} as does", *recording),
           "keep each recording in one set, or give the true groups in a manifest's group column");
    }
  }

  /// `walk.mp4`, `walk.webm` and the frame folder `walk` are likely one recording, but a list may know better.
  void join_formats() {
    std::map<std::pair<Path, Subset>, std::size_t> seen;
    for (std::size_t i = 0; i < listing_.videos.size(); ++i) {
      Path name = listing_.videos[i].path;
      if (has_video_extension(name)) name.replace_extension();
      parents_[of(i)] = of(seen.try_emplace({name, listing_.videos[i].subset}, i).first->second);
    }
  }

  const Listing& listing_;
  std::vector<std::size_t> parents_;
};

}  // namespace lockstep::detail
