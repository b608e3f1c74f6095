// Finds the video that a line of a list means.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "lockstep/data/layouts/inventory.hpp"
#include "lockstep/data/layouts/list_words.hpp"

namespace lockstep::detail {

/// A path is relative to its list. Published lists often drop the folders in front of it, or its extension, so a name
/// that is not there is looked up among the data set's videos. The inventory must outlive this.
class VideoFinder {
 public:
  explicit VideoFinder(const Inventory& inventory) {
    for (const FoundFile& video : inventory.samples) {
      by_name_[nfc(video.path.filename().string())].push_back(&video);
      if (video.frames > 0) frames_[video.path.lexically_normal()] = video.frames;
      if (video.frames == 0 && video.path.has_extension()) by_name_[nfc(video.path.stem().string())].push_back(&video);
    }
  }

  /// If there is no such video, the path as it is written, so that opening it reports it as missing.
  Path find(const Path& list, const std::string& text, Subset subset) const {
    Path written = listed_path(list.parent_path(), text);
    if (std::error_code unseen; std::filesystem::exists(written, unseen)) return written;
    std::vector<const FoundFile*> found = ending_in(listed_path({}, text));
    if (found.size() > 1) {
      const auto in_other_set = [&](const FoundFile* video) {
        return subset_mentioned(video->relative.parent_path().string()) != subset;
      };
      if (std::ranges::count_if(found, in_other_set) != std::ssize(found) - 1) {
        throw Error("{}: \"{}\" may be {} or {}: give its whole path", list.string(), text, found[0]->relative.string(),
                    found[1]->relative.string());
      }
      std::erase_if(found, in_other_set);
    }
    return found.empty() ? written : found[0]->path;
  }

  /// The number of pictures in a frame folder of the inventory, or else 0.
  Index frames_in(const Path& path) const {
    const auto found = frames_.find(path.lexically_normal());
    return found == frames_.end() ? 0 : found->second;
  }

 private:
  std::vector<const FoundFile*> ending_in(const Path& end) const {
    const auto named = by_name_.find(nfc(end.filename().string()));
    if (named == by_name_.end()) return {};
    const std::string folders = nfc((Path("/") / end.parent_path() / "").string());
    std::vector<const FoundFile*> found;
    for (const FoundFile* video : named->second) {
      if (nfc((Path("/") / video->relative.parent_path() / "").string()).ends_with(folders)) found.push_back(video);
    }
    return found;
  }

  std::unordered_map<std::string, std::vector<const FoundFile*>> by_name_;  // with and without the extension
  std::map<Path, Index> frames_;
};

}  // namespace lockstep::detail
