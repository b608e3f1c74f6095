// Something-Something V2's JSON files: `train.json`, `validation.json`, `test.json` and `labels.json`.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "lockstep/data/layouts/csv.hpp"
#include "lockstep/data/layouts/listing.hpp"
#include "lockstep/data/layouts/video_finder.hpp"

namespace lockstep::detail {

/// The file for each set, or none if the data set has another layout.
inline SetPaths find_something_something(const Inventory& inventory) {
  SetPaths lists = find_set_lists(inventory, {".json"});
  if (lists.empty()) return {};
  const Path& train = lists.at(Subset::train);
  const std::string start = naming(train, [&] { return LocalFile(train).peek(0, 4096); });
  return start.find("\"template\"") == std::string::npos ? SetPaths{} : lists;
}

/// Calls `read(json)`, and turns a failure to parse the file or to find a member into an error that names the file.
void with_json(const Path& path, const char* expected, auto read) {
  naming(path, [&] {
    try {
      read(nlohmann::json::parse(LocalFile(path).contents()));
    } catch (const nlohmann::json::exception& error) {
      throw Error("expected {}: {}", expected, error.what());
    }
  });
}

/// `labels.json` maps each class's name to its number, which is written as a string.
inline std::vector<std::string> read_json_classes(const Path& path) {
  std::vector<std::string> names;
  with_json(path, "an object of class names and numbers", [&](const nlohmann::json& json) {
    names.resize(json.size());
    for (const auto& [name, value] : json.get<std::map<std::string, std::string>>()) {
      const Index number = parse_number(value).value_or(-1);
      if (number < 0 || number >= std::ssize(names) || !names[to_size(number)].empty()) {
        throw Error("\"{}\" needs a number of its own from 0 to {}, not \"{}\"", name, names.size() - 1, value);
      }
      names[to_size(number)] = nfc(name);
    }
  });
  return names;
}

/// `test-answers.csv` has lines of `ID;CLASS`.
inline std::map<std::string, std::string> read_test_answers(const Path& path) {
  const TextFile file(path);
  std::map<std::string, std::string> answers;
  for (const TextLine& line : file.lines()) {
    const Cells cells = split_cells(line.text, ';');
    if (cells.size() != 2) throw file.error(line, "expected ID;CLASS, not \"{}\"", line.text);
    answers[cells[0]] = cells[1];
  }
  return answers;
}

/// A video's class is its `template` without the brackets. Its `label` is a caption, which names the objects.
inline Listing list_something_something(const Inventory& inventory, const SetPaths& lists) {
  const VideoFinder finder(inventory);
  Listing listing;
  std::map<std::string, std::string> answers;
  for (const FoundFile& file : inventory.files) {
    const std::string name = file.path.filename().string();
    const bool has_classes = name.ends_with("labels.json"), has_answers = name.ends_with("test-answers.csv");
    if (has_classes) listing.class_names = read_json_classes(file.path);
    if (has_answers) answers = read_test_answers(file.path);
    if (has_classes || has_answers) listing.used_files.push_back(file.path);
  }
  for (const auto& list : lists) {
    listing.add_list(list.second);
    with_json(list.second, "an array of objects with an id and a template", [&](const nlohmann::json& rows) {
      for (const nlohmann::json& row : rows) {
        const auto id = row.at("id").get<std::string>();
        const Path video = finder.find(list.second, id, list.first);
        std::string name =
            list.first == Subset::test ? row.value("template", answers[id]) : row.at("template").get<std::string>();
        std::erase_if(name, [](char letter) { return letter == '[' || letter == ']'; });
        if (name.empty() && list.first == Subset::test) {
          listing.leave_out_unlabelled(video);
        } else {
          listing.videos.push_back({video, list.first, nfc(name)});
        }
      }
    });
  }
  return listing;
}

}  // namespace lockstep::detail
