// The columns that manifests and tables of questions share, and the refusal of those that would go unread.
#pragma once

#include <map>
#include <set>
#include <string>

#include "lockstep/data/layouts/listing.hpp"
#include "lockstep/data/layouts/table.hpp"

namespace lockstep::detail {

inline const Words path_columns{"path",     "filepath", "videopath", "clippath",  "file",
                                "filename", "video",    "videoname", "videofile", "youtubeid",
                                "videoid",  "clipname", "clipid",    "clip",      "id"};

/// Whether each value of `key` always comes with one value of `column`, as a class's name does with its number.
inline bool follows_from(const Table& table, std::size_t column, Column key) {
  std::map<std::string, std::string> values;
  return std::ranges::all_of(table.rows(), [&](const TableRow& row) {
    return values.try_emplace(row[key], row[column]).first->second == row[column];
  });
}

/// The columns that give each row's set and group.
class SplitColumns {
 public:
  /// Rows go to `subset` unless a column says otherwise. Make this after the table's other columns were taken.
  SplitColumns(Table& table, Column label, Subset subset, Listing& listing) : table_(table), subset_(subset) {
    set_ = table.use({"split", "subset", "set", "partition"});
    for (const std::size_t column : table.unused_columns()) {
      if (!set_ && names_sets(table, column)) set_ = table.use(column);
    }
    group_ = table.use({"group", "groupid"});
    if (!group_) {
      // Published splits may well have one person on both sides, so these only guide the automatic split.
      group_ = table.column({"subject", "subjectid", "person", "personid", "participant", "participantid", "patient",
                             "patientid", "signer", "signerid", "userid", "recording", "recordingid", "sourcevideo",
                             "session", "sessionid"});
      // One for each class would leave nothing to hold out.
      group_ = group_ && follows_from(table, *group_, label) ? std::nullopt : table.use(group_);
      listing.sets_may_share_groups |= group_.has_value();
    }
    if (group_) listing.group_source = fmt::format("the column \"{}\"", table.header()[*group_]);
    if (set_) listing.split_source += fmt::format(" (column \"{}\")", table.header()[*set_]);
  }

  /// Whether a column's cells are the names of sets. One note that says `test` does not make it so.
  static bool names_sets(const Table& table, std::size_t column) {
    const auto is_training = [&](const TableRow& row) { return subset_named(row[column]) == Subset::train; };
    const auto is_held_out = [&](const TableRow& row) { return subset_named(row[column]) && !is_training(row); };
    return std::ranges::any_of(table.rows(), is_training) && std::ranges::any_of(table.rows(), is_held_out);
  }

  Subset subset(const TableRow& row) const {
    if (!set_) return subset_;
    const auto named = subset_named(row[set_]);
    if (!named) throw table_.file().error(*row.line, "the set must be train, val or test, not \"{}\"", row[set_]);
    if (named == Subset::train && subset_ != Subset::train) {
      throw table_.file().error(*row.line, "the row is for training, but the file is named for the {} set",
                                subset_name(subset_));
    }
    return *named;
  }

  /// Empty for a row that belongs to none.
  std::string group(const TableRow& row) const { return case_folded(label_in(row[group_]).value_or("")); }

 private:
  const Table& table_;
  Subset subset_;
  Column set_, group_;
};

/// Whether a column and the next may be a start and an end under any name: numbers or clock times, of which the first
/// is always the smaller, and which their names do not explain.
inline bool may_start_a_span(const Table& table, std::size_t column) {
  const auto time_in = [](std::string cell) {
    std::erase(cell, ':');
    std::ranges::replace(cell, ',', '.');
    return parse_number<double>(cell);
  };
  for (const std::string& name : {table.header()[column], table.header()[column + 1]}) {
    if (name.empty() ||
        has_word(name, {"width", "height", "w", "h", "fps", "rate", "duration", "length", "size", "byte", "count",
                        "num", "id", "index", "unnamed", "age", "year", "weight", "score"})) {
      return false;
    }
  }
  return std::ranges::all_of(table.rows(), [&](const TableRow& row) {
    const auto start = time_in(row[column]), end = time_in(row[column + 1]);
    return start && end && *start < *end;
  });
}

/// Refuses an unused column that may hold spans, a split or other labels. `label` is the column of the labels that
/// are read, and `classes` are the names that they have.
inline void refuse_unused_columns(const Table& table, Column label, const std::set<std::string>& classes) {
  const std::vector<std::size_t> unused = table.unused_columns();
  for (const std::size_t column : unused) {
    const std::string& name = table.header()[column];
    const auto refuse = [&](const char* what, const char* fix) {
      throw table.file().error(table.header_line(),
                               "the column \"{}\" may hold {}, but would not be read: {}, and rename or remove it",
                               name, what, fix);
    };
    if (has_word(name, {"start", "begin", "end", "stop", "onset", "offset", "span", "segment", "interval", "starttime",
                        "endtime", "startframe", "endframe", "tmin", "tmax"}) ||
        is_one_of(name, {"from", "to", "in", "out"}) ||
        (std::ranges::binary_search(unused, column + 1) && may_start_a_span(table, column))) {
      refuse("spans of the videos", "cut each span into a file of its own");
    }
    if (label && follows_from(table, column, label)) continue;
    if (speaks_of_sets(name) || is_one_of(name, {"phase", "usage", "cv"}) || SplitColumns::names_sets(table, column) ||
        table.all_values(column, [](const std::string& cell) { return subset_mentioned(cell).has_value(); })) {
      refuse("a split", "give the sets in one column named split, or the groups in one named group");
    }
    if (has_word(name, {"label", "class", "classes", "category", "categories", "target", "action", "activity", "verb",
                        "noun", "gesture", "answer", "annotation", "truth", "gt"}) ||
        table.all_values(column, [&](const std::string& cell) { return classes.contains(normalised(cell)); })) {
      refuse("labels", "give the labels to learn in one column named label");
    }
  }
}

}  // namespace lockstep::detail
