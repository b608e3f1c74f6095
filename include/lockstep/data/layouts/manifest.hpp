// The layout with a CSV manifest: a row for each video, with its path, its label and perhaps its set and group.
#pragma once

#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lockstep/data/layouts/columns.hpp"
#include "lockstep/data/layouts/video_finder.hpp"

namespace lockstep::detail {

inline const Words label_columns{"label",    "class",   "classname", "category", "labelname", "action",
                                 "activity", "gesture", "target",    "tag",      "classid",   "labelid"};

/// Only a test set may lack labels.
inline std::optional<Table> find_manifest_header(const TextFile& file, Subset subset) {
  auto table = Table::find(file, {path_columns, label_columns});
  return table || subset != Subset::test ? std::move(table) : Table::find(file, {path_columns});
}

/// The name of each row's video. Kinetics' tables give a YouTube id and a span in seconds, and the file that was cut
/// to that span is named for all three, as `ID_000010_000020.mp4`.
class VideoColumns {
 public:
  explicit VideoColumns(Table& table) : table_(table), video_(table.use(path_columns)) {
    if (video_ != table.column({"youtubeid"})) return;
    start_ = table.use({"timestart"});
    end_ = table.use({"timeend"});
  }

  std::string name(const TableRow& row) const {
    if (row[video_].empty()) throw table_.file().error(*row.line, "the path is missing");
    if (!start_ && !end_) return row[video_];
    const auto seconds = [&](Column column) {
      const double time = parse_number<double>(row[column]).value_or(NAN);
      if (std::isfinite(time) && time == std::floor(time)) return time;
      throw table_.file().error(*row.line, "time_start and time_end must be whole seconds, not \"{}\"", row[column]);
    };
    return fmt::format("{}_{:06.0f}_{:06.0f}", row[video_], seconds(start_), seconds(end_));
  }

 private:
  const Table& table_;
  Column video_, start_, end_;
};

/// Rows go to `subset` unless a column says otherwise.
inline void add_manifest(Table& table, Subset subset, const VideoFinder& finder, Listing& listing) {
  const TextFile& file = table.file();
  const VideoColumns videos(table);
  const Column label = table.use(label_columns);
  const SplitColumns split(table, label, subset, listing);
  const bool is_unlabelled = !label || table.all_values(*label, [](const auto& cell) { return !label_in(cell); });
  for (const TableRow& row : table.rows()) {
    const Subset set = split.subset(row);
    const Path path = finder.find(file.path(), videos.name(row), set);
    if (const auto name = label_in(row[label])) {
      listing.videos.push_back({.path = path, .subset = set, .class_name = *name, .group = split.group(row)});
    } else if (is_unlabelled && set == Subset::test) {
      listing.leave_out_unlabelled(path);
    } else {
      throw file.error(*row.line, "the label of \"{}\" is missing", videos.name(row));
    }
  }
  std::set<std::string> classes;
  for (const ListedVideo& video : listing.videos) classes.insert(video.class_name);
  refuse_unused_columns(table, label, classes);
}

/// The one table with a manifest's header, in the data set's folder or one below it.
inline std::optional<Path> find_manifest(const Inventory& inventory) {
  std::vector<Path> manifests;
  for (const FoundFile& file : inventory.files) {
    if (file.depth() > 1 || !is_one_of(file.path.extension().string(), {".csv", ".tsv"})) continue;
    if (find_manifest_header(TextFile(file.path), Subset::train)) manifests.push_back(file.path);
  }
  if (manifests.size() > 1) {
    throw Error("both {} and {} are manifests: give the path of the one to use", manifests[0].string(),
                manifests[1].string());
  }
  return manifests.empty() ? std::nullopt : std::optional(manifests[0]);
}

}  // namespace lockstep::detail
