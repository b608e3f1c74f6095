// Opens all the videos that a data set lists.
#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "lockstep/data/layouts/frame_labels.hpp"
#include "lockstep/data/layouts/list_videos.hpp"
#include "lockstep/data/layouts/split.hpp"
#include "lockstep/data/on_all_cores.hpp"
#include "lockstep/data/videos.hpp"

namespace lockstep::detail {

using VideoOpener = std::shared_ptr<const VideoSource> (*)(const Path&, const VideoOptions&);

/// The rate of a data set's frame folders, if it has an `fps.txt`.
inline std::optional<double> read_folder_fps(const Path& root) {
  const auto path = find_entry(root, {"fps.txt"});
  if (!path) return std::nullopt;
  const TextFile file(*path);
  const double fps = file.lines().size() == 1 ? parse_number<double>(trimmed(file.lines()[0].text)).value_or(0) : 0;
  if (!(fps > 0)) throw Error("{}: expected one number above 0, such as 12.5", path->string());
  return fps;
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
  return {nullptr, error.what()};
}

inline std::vector<OpenedVideo> open_all(const Listing& listing, const VideoOptions& options, VideoOpener open) {
  std::vector<OpenedVideo> opened(listing.videos.size());
  on_all_cores(opened.size(),
               [&](std::size_t i) { opened[i] = try_to_open(listing.videos[i], listing, options, open); });
  return opened;
}

/// A line for each kind of thing that is in the data set's folder, but by right in none of its sets.
inline std::vector<std::string> describe_left_out(const Listing& listing) {
  std::vector<std::string> lines;
  lines.reserve(listing.left_out.size() + 1);
  for (const auto& [reason, videos] : listing.left_out) {
    lines.push_back(fmt::format("{} videos {}, such as {}", videos.size(), reason, videos.front().string()));
  }
  if (listing.ignored > 0) lines.push_back(fmt::format("{} files or folders in {}", listing.ignored, ignore_file));
  return lines;
}

/// A file of class names may name many, while the videos and their frames all have one.
inline void refuse_one_trained_class(const Path& path, const Videos& videos) {
  if (videos.options.limit > 0 || !videos.skipped.empty()) return;
  std::set<int> labels;
  for (Index i = 0; i < videos.train.size(); ++i) {
    labels.insert(videos.train.label(i));
    labels.insert(videos.train.frame_labels(i).begin(), videos.train.frame_labels(i).end());
  }
  labels.erase(unlabelled);
  if (labels.size() > 1) return;
  throw Error("{}: all training videos have the class \"{}\": training needs two classes or more", path.string(),
              videos.class_names[to_size(*labels.begin())]);
}

/// Parts, thins and opens the videos that the folder or manifest at `path` lists.
inline Videos open_listing(const Path& path, Listing listing, VideoOptions options, VideoOpener open) {
  options.check();
  naming(path, [&] {
    choose_videos(listing, options, [&](const Path& video) {
      return try_to_open({video}, {.has_classes = false}, options, open).video != nullptr;
    });
    const Path root = std::filesystem::is_directory(path) ? path : std::filesystem::absolute(path).parent_path();
    options.folder_fps = read_folder_fps(root).value_or(options.folder_fps);
  });
  Videos videos{.class_names = listing.class_names,
                .options = options,
                .split_source = listing.split_source,
                .left_out = describe_left_out(listing)};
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
  Videos videos = open_listing(path, naming(path, [&] { return list_videos(path, options); }), options, open);
  refuse_one_trained_class(path, videos);
  return videos;
}

}  // namespace lockstep::detail
