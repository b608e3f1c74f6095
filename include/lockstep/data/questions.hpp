// A data set of questions about videos.
#pragma once

#include "lockstep/data/layouts/open_data_set.hpp"
#include "lockstep/data/layouts/table.hpp"
#include "lockstep/data/vocabulary.hpp"
#include "lockstep/io/text.hpp"

namespace lockstep {

struct Question {
  std::shared_ptr<const VideoSource> video;
  std::string text;
  std::string answer;  ///< a class, whatever the case of its ASCII letters
  std::string type{};  ///< if there is one, its questions are also scored apart
};

/// What `open_questions` gives.
struct Questions {
  std::vector<Question> train, validation, test;
  std::vector<std::string> skipped{};  ///< each unreadable video that was left out, with the cause

  std::string summary() const {
    return fmt::format("{} training, {} validation and {} test questions{}", train.size(), validation.size(),
                       test.size(), skipped.empty() ? "" : fmt::format("; {} videos are unreadable", skipped.size()));
  }
};

namespace detail {

struct ListedQuestion {
  Path video;
  Subset subset;
  Question question;
};

/// Rows go to `subset` unless a column says otherwise. Paths are relative to the file.
inline void add_questions(const Path& path, Subset subset, std::vector<ListedQuestion>& rows) {
  const TextFile file(path);
  const auto table = Table::find(file, {path_columns, {"question"}, {"answer"}});
  if (!table) throw Error("{}: no header names the columns: start with the line video,question,answer", path.string());
  const auto video = table->column(path_columns), text = table->column({"question"});
  const auto answer = table->column({"answer"}), set = table->column(subset_columns);
  const auto type = table->column({"type", "questiontype"});
  table->for_each_row([&](const TextLine& line, const Cells& cells) {
    const auto cell = [&](const std::optional<std::size_t>& column) { return column ? cells[*column] : ""; };
    if (cell(video).empty()) throw file.error(line, "the video is missing");
    if (split_words(cell(text)).empty()) throw file.error(line, "the question has no words");
    const auto label = label_in(cell(answer));
    if (!label) throw file.error(line, "the answer is missing");
    const auto named = set ? subset_named(cell(set)) : subset;
    if (!named) throw file.error(line, "the set must be train, val or test, not \"{}\"", printable(cell(set)));
    rows.push_back({listed_path(path.parent_path(), cell(video)), *named, {nullptr, cell(text), *label, cell(type)}});
  });
}

inline std::vector<ListedQuestion> list_questions(const Path& path) {
  if (!std::filesystem::exists(path)) throw Error("no such folder or file");
  std::map<Subset, Path> files{{Subset::train, path}};
  if (std::filesystem::is_directory(path)) {
    files = subset_entries(path, {".csv", ".tsv"});
    const auto single = find_entry(path, {"questions.csv"});
    if (single.has_value() != files.empty()) throw Error("the folder must hold either questions.csv or train.csv");
    if (single) files[Subset::train] = *single;
  }
  std::vector<ListedQuestion> rows;
  for (const auto& [subset, file] : files) add_questions(file, subset, rows);
  return rows;
}

/// Sets are made of whole videos, so no held-out question is about a training video.
inline Questions open_question_set(const Path& path, const VideoOptions& options, VideoOpener open) {
  if (options.split != 1) throw Error("{}: questions have no split {}", path.string(), options.split);
  const auto rows = naming(path, [&] { return list_questions(path); });
  Listing listing{.class_names = {"any"}};
  std::set<std::pair<Path, Subset>> seen;
  for (const ListedQuestion& row : rows) {
    if (seen.emplace(row.video, row.subset).second) listing.videos.push_back({row.video, 0, row.subset, {}});
  }
  const Videos videos = open_listing(path, std::move(listing), options, open);

  std::map<Path, std::pair<Subset, std::shared_ptr<const VideoSource>>> opened;
  for (const Subset subset : {Subset::train, Subset::validation, Subset::test}) {
    const VideoSet& set = set_of(videos, subset);
    for (Index i = 0; i < set.size(); ++i) opened[set.name(i)] = {subset, set.video(i)};
  }
  Questions questions{.skipped = videos.skipped};
  for (const ListedQuestion& row : rows) {
    const auto found = opened.find(row.video);
    if (found == opened.end()) continue;  // beyond the limit, or skipped
    set_of(questions, found->second.first).emplace_back(row.question).video = found->second.second;
  }
  return questions;
}

}  // namespace detail
}  // namespace lockstep
