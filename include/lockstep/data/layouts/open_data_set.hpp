// Tells a data set's layout, and opens all of its videos.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "lockstep/data/layouts/class_folders.hpp"
#include "lockstep/data/layouts/frame_labels.hpp"
#include "lockstep/data/layouts/frame_lists.hpp"
#include "lockstep/data/layouts/manifest.hpp"
#include "lockstep/data/layouts/split.hpp"
#include "lockstep/data/layouts/ucf101.hpp"
#include "lockstep/data/on_all_cores.hpp"
#include "lockstep/data/videos.hpp"

namespace lockstep::detail {

using VideoOpener = std::shared_ptr<const VideoSource> (*)(const Path&, const VideoOptions&);

/// `path` is a folder or a manifest.
inline Listing list_videos(const Path& path, int split) {
  if (!std::filesystem::exists(path)) throw Error("no such folder or file");
  const bool is_folder = std::filesystem::is_directory(path);
  if (const auto lists = is_folder ? find_ucf101_lists(path) : std::nullopt) return list_ucf101(path, *lists, split);
  if (split != 1) throw Error("split {} was asked for, but UCF101's lists are not there", split);
  if (!is_folder && has_video_extension(path)) throw Error("expected a folder or a CSV manifest, not one video");
  if (!is_folder) return list_manifests({{Subset::train, path}});
  if (const auto lists = subset_entries(path, {".txt", ".list"}); !lists.empty()) return list_frame_lists(path, lists);
  if (const auto manifests = find_manifests(path); !manifests.empty()) return list_manifests(manifests);
  return list_class_folders(path);
}

inline void choose_videos(Listing& listing, const VideoOptions& options) {
  if (!listing.has(Subset::train)) throw Error("there are no training videos");
  if (!listing.has(Subset::validation)) {
    if (!listing.has(Subset::test)) hold_out(listing, Subset::test, options.test_fraction, options.split_seed);
    hold_out(listing, Subset::validation, options.validation_fraction, options.split_seed);
  }
  check_disjoint(listing);
  if (options.limit > 0) keep_at_most(listing, options.limit);
}

struct OpenedVideo {
  std::shared_ptr<const VideoSource> video;
  std::string fault;  // if there is no video
  std::vector<int> frame_labels{};
};

inline OpenedVideo try_to_open(const ListedVideo& listed, const Listing& listing, const VideoOptions& options,
                               VideoOpener open) try {
  const auto video = open(listed.path, options);
  const Index frames = video->info().timeline.frames();
  if (const Index expected = listed.frames.value_or(frames); expected != frames) {
    throw Error("{}: it has {} frames, but its list says {}", listed.path.string(), frames, expected);
  }
  if (!listing.has_classes) return {video, {}};
  return {video, {}, read_frame_labels(listed.path, frames, listing.class_names)};
} catch (const Error& error) {
  const bool is_missing = ::access(listed.path.c_str(), F_OK) != 0;
  return {nullptr, fmt::format("{}{}", error.what(), is_missing ? hint_on_accents(listed.path.native()) : "")};
}

inline std::vector<OpenedVideo> open_all(const Listing& listing, const VideoOptions& options, VideoOpener open) {
  std::vector<OpenedVideo> opened(listing.videos.size());
  on_all_cores(opened.size(),
               [&](std::size_t i) { opened[i] = try_to_open(listing.videos[i], listing, options, open); });
  return opened;
}

/// Parts, thins and opens the videos that the folder or manifest at `path` lists.
inline Videos open_listing(const Path& path, Listing listing, VideoOptions options, VideoOpener open) {
  options.check();
  naming(path, [&] {
    choose_videos(listing, options);
    const Path root = std::filesystem::is_directory(path) ? path : std::filesystem::absolute(path).parent_path();
    options.folder_fps = read_folder_fps(root).value_or(options.folder_fps);
  });
  Videos videos{.class_names = listing.class_names, .options = options};
  const auto opened = open_all(listing, options, open);
  for (std::size_t i = 0; i < opened.size(); ++i) {
    const ListedVideo& listed = listing.videos[i];
    if (opened[i].video) {
      set_of(videos, listed.subset).add(opened[i].video, listed.label, opened[i].frame_labels);
    } else {
      videos.skipped.push_back(
          {listed.path.string(), listed.subset, listed.label, opened[i].fault, set_of(videos, listed.subset).size()});
    }
  }
  if (videos.skipped.empty() || (options.skip_unreadable && !videos.train.empty())) return videos;
  std::string faults;
  for (const SkippedVideo& video : videos.skipped) faults += fmt::format("  {}\n", video.cause);
  throw Error(
      "{} of the {} videos of {} cannot be read:\n{}{}", videos.skipped.size(), opened.size(), path.string(), faults,
      videos.train.empty() ? "That leaves none to train on." : "Mend them, or choose to skip unreadable videos.");
}

inline Videos open_data_set(const Path& path, const VideoOptions& options, VideoOpener open) {
  options.check();
  return open_listing(path, naming(path, [&] { return list_videos(path, options.split); }), options, open);
}

}  // namespace lockstep::detail
