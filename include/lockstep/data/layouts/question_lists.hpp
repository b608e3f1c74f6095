// The layout with CSV files of `video,question,answer` rows.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "lockstep/data/layouts/columns.hpp"
#include "lockstep/data/layouts/open_data_set.hpp"
#include "lockstep/data/questions.hpp"
#include "lockstep/data/vocabulary.hpp"

namespace lockstep::detail {

struct QuestionListing {
  Listing listing{.has_classes = false};             // each video once
  std::vector<std::pair<Path, Question>> questions;  // with the path of each one's video
};

/// Rows go to `subset` unless a column says otherwise.
inline void add_questions(const Path& path, Subset subset, const VideoFinder& finder, QuestionListing& listed) {
  const TextFile file(path);
  auto table = Table::find(file, {path_columns, {"question"}, {"answer"}});
  if (!table) throw Error("{}: no header names the columns: start with the line video,question,answer", path.string());
  listed.listing.add_list(path);
  const Column video = table->use(path_columns), text = table->use({"question"}), answer = table->use({"answer"});
  const Column type = table->use({"type", "questiontype"});
  table->use({"answertype"});  // it describes the answer, and is not another one
  const SplitColumns split(*table, answer, subset, listed.listing);
  std::map<std::pair<Path, Subset>, std::string> groups;
  for (const TableRow& row : table->rows()) {
    if (row[video].empty()) throw file.error(*row.line, "the video is missing");
    if (split_words(row[text]).empty()) throw file.error(*row.line, "the question has no words");
    const auto label = label_in(row[answer]);
    if (!label) throw file.error(*row.line, "the answer is missing");
    const Subset set = split.subset(row);
    const Path found = finder.find(path, row[video], set);
    const auto [group, is_new] = groups.try_emplace({found, set}, split.group(row));
    if (group->second != split.group(row)) throw file.error(*row.line, "{} had another group before", row[video]);
    if (is_new) listed.listing.videos.push_back({.path = found, .subset = set, .group = group->second});
    listed.questions.emplace_back(found, Question{nullptr, nfc(row[text]), *label, normalised(row[type])});
  }
  refuse_unused_columns(*table, answer, {});
}

inline QuestionListing list_questions(const Path& path, const VideoOptions& options) {
  Inventory inventory = take_inventory(path, FileKind::video, options.cache.folder);
  SetPaths files{{Subset::train, path}};
  if (std::filesystem::is_directory(path)) {
    files = find_set_lists(inventory, {".csv", ".tsv"});
    const auto single = find_entry(path, {"questions.csv"});
    if (single.has_value() != files.empty()) throw Error("the folder must hold either questions.csv or train.csv");
    if (single) files[Subset::train] = *single;
  }
  QuestionListing listed;
  const VideoFinder finder(inventory);
  for (const auto& [subset, file] : files) add_questions(file, subset, finder, listed);
  take_sets_from_paths(inventory.root, listed.listing);
  account_for_videos(path, inventory, listed.listing);
  return listed;
}

/// Sets are made of whole videos, so no held-out question is about a training video.
inline Questions open_question_set(const Path& path, const VideoOptions& options, VideoOpener open) {
  if (options.split != 1) throw Error("{}: questions have no split {}", path.string(), options.split);
  const QuestionListing listed = naming(path, [&] { return list_questions(path, options); });
  const Videos videos = open_listing(path, listed.listing, options, open);

  std::map<Path, std::pair<Subset, std::shared_ptr<const VideoSource>>> opened;
  for (const Subset subset : {Subset::train, Subset::validation, Subset::test}) {
    const VideoSet& set = set_of(videos, subset);
    for (Index i = 0; i < set.size(); ++i) opened[set.name(i)] = {subset, set.video(i)};
  }
  Questions questions{.skipped = videos.skipped};
  for (const auto& [video, question] : listed.questions) {
    const auto found = opened.find(video);
    if (found == opened.end()) continue;  // beyond the limit, or skipped
    set_of(questions, found->second.first).emplace_back(question).video = found->second.second;
  }
  return questions;
}

}  // namespace lockstep::detail
