// UCF101's official lists: `classInd.txt`, `trainlist01.txt`, `testlist01.txt` and so on.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/data/layouts/list_words.hpp"
#include "lockstep/data/layouts/listing.hpp"

namespace lockstep::detail {

/// The folder of the lists: `root`, a folder in it, or one beside it if `root` is the archive's `UCF-101`.
inline std::optional<Path> find_ucf101_lists(const Path& root) {
  if (find_entry(root, {"classind.txt"})) return root;
  const bool is_archive = is_one_of(std::filesystem::canonical(root).filename().string(), {"ucf-101", "ucf101"});
  for (const Path& place : {root, is_archive ? root / ".." : root}) {
    const auto found = find_entry(place, {"ucftraintestlist", "ucf101traintestsplits-recognitiontask"});
    if (found && std::filesystem::is_directory(*found)) return find_ucf101_lists(*found);
  }
  return std::nullopt;
}

/// Lines of `NUMBER NAME`, numbered from 1 in any order.
inline std::vector<std::string> read_class_index(const TextFile& file) {
  file.refuse_empty();
  std::vector<std::string> names(file.lines().size());
  for (const TextLine& line : file.lines()) {
    const std::string text = trimmed(line.text);
    const auto [digits, name] = split_at(text, text.find_first_of(word_gaps));
    const Index number = parse_number(digits).value_or(0);
    if (name.empty() || number < 1 || number > std::ssize(names) || !names[to_size(number - 1)].empty()) {
      throw file.error(line, "expected a new class number from 1 to {} and a name, not \"{}\"", names.size(), text);
    }
    names[to_size(number - 1)] = nfc(name);
  }
  return names;
}

/// Lines of `CLASS/FILE`, with or without the class's number after it.
inline void add_ucf101_list(const TextFile& file, const Path& videos, Subset subset, Listing& listing) {
  const auto& names = listing.class_names;
  file.refuse_empty();
  for (const TextLine& line : file.lines()) {
    std::string text = line.text;
    const auto number = take_last_number(text);
    const Path path = listed_path(videos, bare(text));
    const std::string folder = lower_case(nfc(path.parent_path().filename().string()));
    const auto is_folder = [&](const std::string& name) { return lower_case(name) == folder; };
    const Index label = std::find_if(names.begin(), names.end(), is_folder) - names.begin();
    if (number && (*number < 1 || *number > std::ssize(names))) {
      throw file.error(line, "label {} is out of range: classInd.txt has 1 to {}", *number, names.size());
    }
    if (label == std::ssize(names)) {
      throw file.error(line, "expected CLASS/FILE with a class of classInd.txt, not \"{}\"", trimmed(line.text));
    }
    if (number && *number != label + 1) {
      throw file.error(line, "the label is {}, but classInd.txt gives {} the number {}", *number, names[to_size(label)],
                       label + 1);
    }
    listing.videos.push_back({path, subset, names[to_size(label)]});
  }
}

/// Whether a file comes with UCF101: the lists of its three splits and of its detection task, and its archives.
inline bool is_part_of_ucf101(const FoundFile& file) {
  std::string name = lower_case(file.path.filename().string());
  if (file.kind == FileKind::archive) return name.starts_with("ucf");
  std::erase_if(name, is_digit);
  return is_one_of(name, {"classind.txt", "trainlist.txt", "testlist.txt", "detectionclasslist.txt"}) ||
         lower_case(file.relative.parent_path().string()).ends_with("_detection_splits");
}

/// One split only: the three together would put test videos into training.
inline Listing list_ucf101(const Inventory& inventory, const Path& lists, int split) {
  const Path& root = inventory.root;
  const auto list = [&](const std::string& name) {
    const auto path = find_entry(lists, {name});
    if (!path) throw Error("split {} needs {} in {}", split, name, lists.string());
    return TextFile(*path);
  };
  const Path videos = find_entry(root, {"ucf-101", "ucf101", "videos"}).value_or(root);
  Listing listing{.class_names = read_class_index(list("classind.txt")),
                  .split_source = fmt::format("UCF101's split {}", split)};
  for (const FoundFile& file : inventory.files) {
    if (is_part_of_ucf101(file)) listing.used_files.push_back(file.path);
  }
  add_ucf101_list(list(fmt::format("trainlist{:02}.txt", split)), videos, Subset::train, listing);
  add_ucf101_list(list(fmt::format("testlist{:02}.txt", split)), videos, Subset::test, listing);
  return listing;
}

}  // namespace lockstep::detail
