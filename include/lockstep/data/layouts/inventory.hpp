// Everything in a data set's folder that may hold samples or labels. The layouts' readers choose from it, and
// accounting.hpp refuses what they leave.
#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/data/layouts/file_kinds.hpp"
#include "lockstep/data/layouts/text_file.hpp"

namespace lockstep::detail {

/// The file at the top of a data set that names what is not part of it, with a shell pattern on each line.
inline constexpr std::string_view ignore_file = ".lockstepignore";

struct FoundFile {
  Path path;
  Path relative;  // to the data set's folder
  FileKind kind;
  Index frames = 0;  // of a frame folder, whose kind is `video`

  Index depth() const { return std::distance(relative.begin(), relative.end()) - 1; }
};

class Inventory {
 public:
  /// `sample_kind` is `video` or `picture`. `cache` is a folder of ours, which may lie among the data.
  Inventory(Path folder, FileKind sample_kind, Path cache = {})
      : root(std::move(folder)), sample_kind_(sample_kind), cache_(std::move(cache)) {
    if (!std::filesystem::exists(root / ignore_file)) return;
    const TextFile file(root / ignore_file);
    for (const TextLine& line : file.lines()) {
      const std::string pattern = nfc(trimmed(line.text));
      patterns_.push_back(pattern.substr(0, pattern.find_last_not_of('/') + 1));
    }
  }

  /// Adds what lies in a folder, and with `recursive` all below it too.
  void add_folder(const Path& folder, bool recursive = true) {
    if (folder != root && ::access(folder.c_str(), R_OK | X_OK) != 0) {
      // It may be a frame folder, which opening will report, or skip, as unreadable.
      return samples.push_back({folder, folder.lexically_relative(root), sample_kind_});
    }
    const std::size_t samples_before = samples.size();
    std::vector<Path> pictures;
    std::set<Path> other_stems;
    bool has_video_files = false;
    const bool has_illustrations = is_one_of(folder.filename().string(), {"docs", "figures", "thumbnails", "previews"});
    ancestors_.push_back(folder);
    for (const auto& entry : visible_entries(folder)) {
      const Path& path = entry.path();
      if (is_ignored(path)) continue;
      if (std::error_code unseen; entry.is_directory(unseen)) {
        other_stems.insert(path.filename());
        folder_names.insert(path.filename().string());
        if (recursive && may_hold_data(entry)) add_folder(path);
        continue;
      }
      const FileKind kind = kind_of_file(path);
      has_video_files |= has_video_extension(path);
      if (kind == FileKind::picture && has_illustrations) continue;
      if (kind == FileKind::picture && sample_kind_ == FileKind::video) {
        pictures.push_back(path);
      } else if (kind != FileKind::other) {
        (kind == sample_kind_ ? samples : files).push_back({path, path.lexically_relative(root), kind});
      }
    }
    ancestors_.pop_back();

    // Pictures beside video files, or named for a frame folder beside them, are thumbnails.
    std::erase_if(pictures, [&](const Path& picture) { return other_stems.contains(picture.stem()); });
    const bool is_one_frame = pictures.size() == 1 && samples.size() == samples_before &&
                              std::ranges::any_of(pictures[0].stem().string(), is_digit);
    if (folder != root && !has_video_files && (pictures.size() > 1 || is_one_frame)) {
      samples.push_back({folder, folder.lexically_relative(root), FileKind::video, std::ssize(pictures)});
    }
  }

  Path root;
  std::vector<FoundFile> samples;  // in natural order
  std::vector<FoundFile> files;    // that may hold labels, or more samples
  std::set<std::string> folder_names;
  Index ignored = 0;  // files and folders that the ignore file names

 private:
  bool is_ignored(const Path& path) {
    const bool matches = std::ranges::any_of(patterns_, [&](const std::string& pattern) {
      const Path name = pattern.find('/') == std::string::npos ? path.filename() : path.lexically_relative(root);
      return ::fnmatch(pattern.c_str(), nfc(name.string()).c_str(), 0) == 0;
    });
    ignored += matches ? 1 : 0;
    return matches;
  }

  /// False for the folder of a run or the cache, and for a link that leads back up.
  bool may_hold_data(const std::filesystem::directory_entry& folder) const {
    std::error_code unseen;
    const auto is_same = [&](const Path& other) { return std::filesystem::equivalent(folder, other, unseen); };
    return !std::filesystem::exists(folder.path() / "run.json", unseen) && !is_same(cache_) &&
           !(folder.is_symlink() && std::ranges::any_of(ancestors_, is_same));
  }

  FileKind sample_kind_;
  Path cache_;
  std::vector<std::string> patterns_;
  std::vector<Path> ancestors_;  // of the entry that is being looked at
};

/// All that lies below a folder. If `path` is a list, only what lies beside it: its folder may be a whole disk.
inline Inventory take_inventory(const Path& path, FileKind sample_kind, const Path& cache = {}) {
  if (!std::filesystem::exists(path)) throw Error("no such folder or file");
  const bool is_folder = std::filesystem::is_directory(path);
  Inventory inventory(is_folder ? path : path.has_parent_path() ? path.parent_path() : ".", sample_kind, cache);
  inventory.add_folder(inventory.root, is_folder);
  return inventory;
}

}  // namespace lockstep::detail
