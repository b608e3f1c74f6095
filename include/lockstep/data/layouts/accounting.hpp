// Refuses a data set in which something that may hold samples, labels, spans or a split was left unused.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "lockstep/data/layouts/listing.hpp"

namespace lockstep::detail {

/// The same for all names of a file and links to it. Nothing if it is missing.
using FileIdentity = std::optional<std::pair<dev_t, ino_t>>;

inline FileIdentity identity_of(const Path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? FileIdentity({status.st_dev, status.st_ino}) : std::nullopt;
}

inline bool speaks_of_labels(std::string_view name) {
  return speaks_of_sets(name) || has_word(name, {"label", "class", "classes", "category", "categories", "annotation",
                                                 "target", "truth", "groundtruth", "gt", "span", "segment"});
}

/// Tells a file that may say something about the samples from one that only describes the data set.
class AnnotationDetector {
 public:
  explicit AnnotationDetector(const Inventory& inventory) {
    for (const FoundFile& sample : inventory.samples) {
      sample_names_.insert({sample.path.filename().string(), sample.path.stem().string()});
    }
    for (const std::string& name : inventory.folder_names) {
      unpacked_.insert(without_gaps(name));
      if (!has_word(name, container_words)) sample_names_.insert(name);  // a list may name classes or people
    }
    unpacked_.insert(without_gaps(std::filesystem::canonical(inventory.root).filename().string()));
  }

  bool may_hold_data(const FoundFile& file) const {
    if (file.kind == FileKind::archive) {
      const std::string name = file.path.filename().string();
      return !unpacked_.contains(without_gaps(name.substr(0, name.find('.'))));
    }
    if (file.kind != FileKind::text && file.kind != FileKind::text_table) return true;
    const std::string name = file.path.filename().string(), folder = file.relative.parent_path().string();
    if (speaks_of_labels(name) || (speaks_of_labels(folder) && !subset_mentioned(folder))) return true;
    for (const std::string& stem : {file.path.stem().string(), name.substr(0, name.find('.'))}) {
      if (sample_names_.contains(stem)) return true;  // as `walk.info.json` is about `walk.mp4`
    }
    const std::string text = start_of(file.path);
    const bool is_table = file.kind == FileKind::text_table;
    if (is_table && speaks_of_labels(text)) return true;

    // Prose may mention a sample, but a list does so on most of its lines.
    const std::vector<std::string> lines = pieces(text, "\r\n");
    const auto naming_lines =
        std::ranges::count_if(lines, [&](const auto& line) { return names_a_sample(line, is_table); });
    return naming_lines > 0 && (is_table || 2 * naming_lines >= std::ssize(lines));
  }

 private:
  /// Without zero bytes and UTF-16's byte-order mark, so that ASCII names are found in that encoding too.
  static std::string start_of(const Path& path) {
    return naming(path, [&] {
      const LocalFile file(path);
      std::string text = file.peek(0, std::min(file.size(), Index{1} << 20));
      std::erase_if(text, [](unsigned char byte) { return byte == 0 || byte >= 0xfe; });
      return text;
    });
  }

  /// A short name, such as `2`, occurs in prose by chance, so there it counts only at the start of a line.
  bool names_a_sample(const std::string& line, bool is_table) const {
    for (const std::string_view gaps : {",;\t|\"'/\\<>=:[]{}", ",;\t|\"'/\\<>=:[]{} "}) {
      for (const std::string& word : pieces(line, gaps)) {
        if (has_video_extension(word)) return true;
        if (sample_names_.contains(word) && (is_table || word.size() > 4 || line.starts_with(word))) return true;
      }
    }
    return false;
  }

  std::unordered_set<std::string> sample_names_;
  std::unordered_set<std::string> unpacked_;  // the names of folders, which an archive of that name has made
};

/// What a listing leaves of the inventory.
struct Unused {
  Unused(const Inventory& inventory, const Listing& listing) {
    std::set<FileIdentity> used;
    const auto use = [&](const Path& path) {
      const FileIdentity identity = identity_of(path);
      if (!identity && !missing) missing = path;
      used.insert(identity);
    };
    for (const ListedVideo& video : listing.videos) {
      use(video.path);
      used.insert(identity_of(video.path.string() + ".labels"));
    }
    for (const auto& [reason, videos] : listing.left_out) {
      for (const Path& video : videos) used.insert(identity_of(video));
    }
    for (const Path& file : listing.used_files) use(file);
    used.insert(std::nullopt);  // a link to nothing holds nothing
    const auto is_unused = [&](const FoundFile& file) { return !used.contains(identity_of(file.path)); };
    std::ranges::copy_if(inventory.samples, std::back_inserter(samples), is_unused);
    std::ranges::copy_if(inventory.files, std::back_inserter(files), is_unused);
  }

  std::vector<FoundFile> samples, files;
  std::optional<Path> missing;  // the first listed file that is not there
};

/// `a, b, c and 7 more`
inline std::string some_names(const std::vector<FoundFile>& files) {
  constexpr std::size_t shown = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(shown, files.size()); ++i) {
    text += (i == 0 ? "" : ", ") + files[i].relative.string();
  }
  return files.size() > shown ? fmt::format("{} and {} more", text, files.size() - shown) : text;
}

/// For a data set that was given as a folder. `samples` is `videos` or `images`.
inline void refuse_unused(const Inventory& inventory, const Listing& listing, std::string_view samples) {
  Unused unused(inventory, listing);
  const AnnotationDetector detector(inventory);
  std::erase_if(unused.files, [&](const FoundFile& file) { return !detector.may_hold_data(file); });
  std::string faults;
  if (!unused.files.empty()) {
    faults += fmt::format("{} may hold {}, labels, spans or a split, but would not be read; ", some_names(unused.files),
                          samples);
  }
  if (!unused.samples.empty()) {
    faults += fmt::format("{} would be in no set; ", some_names(unused.samples));
    if (unused.missing) faults += fmt::format("{} is listed, but is not there; ", unused.missing->string());
  }
  if (faults.empty()) return;
  throw Error("{}put them in a layout that lockstep reads, or name them in {} if they are not part of the data", faults,
              (inventory.root / ignore_file).string());
}

/// For a data set that was given as the path of one list, which so chooses the videos: those that it leaves in their
/// folders are only counted. But a split must not be made up while one lies beside the list.
inline void account_for_one_list(Inventory& inventory, Listing& listing) {
  for (const FoundFile& file : Unused(inventory, listing).files) {
    if (listing.holds_out() || file.kind == FileKind::archive || !speaks_of_sets(file.path.stem().string())) continue;
    throw Error("{} beside it may hold a split, but would not be read: give their folder, or name that file in {}",
                file.relative.string(), (inventory.root / ignore_file).string());
  }
  std::set<Path> folders;
  for (const ListedVideo& video : listing.videos) {
    const Path folder =
        video.path.parent_path().lexically_normal().lexically_relative(inventory.root.lexically_normal());
    if (!folder.empty() && *folder.begin() != "." && *folder.begin() != "..") folders.insert(*folder.begin());
  }
  for (const Path& folder : folders) {
    if (std::filesystem::is_directory(inventory.root / folder)) inventory.add_folder(inventory.root / folder);
  }
  for (const FoundFile& video : Unused(inventory, listing).samples) {
    listing.left_out["that the list does not name"].push_back(video.path);
  }
}

/// `path` is the folder or the list that the user gave.
inline void account_for_videos(const Path& path, Inventory& inventory, Listing& listing) {
  if (const auto rate = find_entry(inventory.root, {"fps.txt"})) listing.used_files.push_back(*rate);
  if (std::filesystem::is_directory(path)) {
    refuse_unused(inventory, listing, "videos");
  } else {
    account_for_one_list(inventory, listing);
  }
}

}  // namespace lockstep::detail
