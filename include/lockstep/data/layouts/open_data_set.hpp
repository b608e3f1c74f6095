// Tells a data set's layout, and opens all of its videos.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "lockstep/data/layouts/class_folders.hpp"
#include "lockstep/data/layouts/frame_lists.hpp"
#include "lockstep/data/layouts/manifest.hpp"
#include "lockstep/data/layouts/split.hpp"
#include "lockstep/data/layouts/ucf101.hpp"
#include "lockstep/data/loader.hpp"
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

inline Listing choose_videos(const Path& path, const VideoOptions& options) {
  Listing listing = list_videos(path, options.split);
  if (!listing.has(Subset::train)) throw Error("there are no training videos");
  if (!listing.has(Subset::validation)) {
    if (!listing.has(Subset::test)) hold_out(listing, Subset::test, options.test_fraction, options.split_seed);
    hold_out(listing, Subset::validation, options.validation_fraction, options.split_seed);
  }
  check_disjoint(listing);
  if (options.limit > 0) keep_at_most(listing, options.limit);
  return listing;
}

struct OpenedVideo {
  std::shared_ptr<const VideoSource> video;
  std::string fault;  // if there is no video
};

inline OpenedVideo try_to_open(const ListedVideo& listed, const VideoOptions& options, VideoOpener open) {
  try {
    const auto video = open(listed.path, options);
    const Index frames = video->info().timeline.frames();
    if (listed.frames.value_or(frames) == frames) return {video, {}};
    throw Error("{}: it has {} frames, but its list says {}", listed.path.string(), frames, listed.frames.value_or(0));
  } catch (const Error& error) {
    const std::string name = listed.path.string();
    const bool has_accents = std::ranges::any_of(name, [](unsigned char byte) { return byte >= 0x80; });
    const bool may_be_recomposed = has_accents && ::access(name.c_str(), F_OK) != 0;
    return {nullptr,
            fmt::format("{}{}", error.what(),
                        may_be_recomposed
                            ? "; if it looks right, its accents may be composed differently on disk (NFC or NFD)"
                            : "")};
  }
}

inline std::vector<OpenedVideo> open_all(const Listing& listing, const VideoOptions& options, VideoOpener open) {
  std::vector<OpenedVideo> opened(listing.videos.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(to_size(default_loader_threads()));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < opened.size(); i = next++)
        opened[i] = try_to_open(listing.videos[i], options, open);
    });
  }
  for (auto& worker : workers) worker.get();
  return opened;
}

inline Videos open_data_set(const Path& path, VideoOptions options, VideoOpener open) {
  options.check();
  const Listing listing = naming(path, [&] {
    Listing chosen = choose_videos(path, options);
    const Path root = std::filesystem::is_directory(path) ? path : std::filesystem::absolute(path).parent_path();
    options.folder_fps = read_folder_fps(root).value_or(options.folder_fps);
    return chosen;
  });
  Videos videos{.class_names = listing.class_names, .options = options};
  const auto opened = open_all(listing, options, open);
  for (std::size_t i = 0; i < opened.size(); ++i) {
    const Subset subset = listing.videos[i].subset;
    VideoSet& set = subset == Subset::train ? videos.train : subset == Subset::test ? videos.test : videos.validation;
    if (opened[i].video) {
      set.add(opened[i].video, listing.videos[i].label);
    } else {
      videos.skipped.push_back(opened[i].fault);
    }
  }
  if (videos.skipped.empty() || (options.skip_unreadable && !videos.train.empty())) return videos;
  std::string faults;
  for (const std::string& fault : videos.skipped) faults += fmt::format("  {}\n", fault);
  throw Error(
      "{} of the {} videos of {} cannot be read:\n{}{}", videos.skipped.size(), opened.size(), path.string(), faults,
      videos.train.empty() ? "That leaves none to train on." : "Mend them, or choose to skip unreadable videos.");
}

}  // namespace lockstep::detail
