// The layout with a CSV manifest: a row for each video, with its path, its label and perhaps its set.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "lockstep/data/layouts/csv.hpp"
#include "lockstep/data/layouts/listing.hpp"

namespace lockstep::detail {

struct ManifestHeader {
  std::size_t line = 0;  // among the file's lines
  CellSplitter split = nullptr;
  std::size_t columns = 0, path = 0, label = 0;
  std::optional<std::size_t> subset;
};

/// The column with the earliest of these names. Case, spaces, hyphens and underscores do not count.
inline std::optional<std::size_t> find_column(const TextFile& file, const TextLine& line, Cells cells, Words names) {
  for (std::string& cell : cells) {
    std::erase_if(cell, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
    cell = lower_case(cell);
  }
  for (const std::string_view name : names) {
    const auto count = std::count(cells.begin(), cells.end(), name);
    if (count > 1) throw file.error(line, "{} columns are named {}: keep one", count, name);
    if (count == 1) return to_size(std::find(cells.begin(), cells.end(), name) - cells.begin());
  }
  return std::nullopt;
}

/// The first line that names a path and a label column, which also tells the separator. A title may stand above it.
inline std::optional<ManifestHeader> find_manifest_header(const TextFile& file) {
  constexpr std::size_t title_lines = 20;
  for (std::size_t i = 0; i < std::min(file.lines().size(), title_lines + 1); ++i) {
    const TextLine& line = file.lines()[i];
    for (const CellSplitter split : cell_splitters) {
      const Cells cells = split(line.text);
      const auto column = [&](Words names) { return find_column(file, line, cells, names); };
      const auto path = column({"path", "filepath", "videopath", "clippath", "file", "filename", "video", "videoname"});
      const auto label = column({"label", "class", "classname", "category"});
      if (path && label)
        return ManifestHeader{i, split, cells.size(), *path, *label, column({"split", "subset", "set"})};
    }
  }
  return std::nullopt;
}

/// Nothing for what spreadsheets and data frames write in place of a missing value.
inline std::optional<std::string> label_in(std::string cell) {
  if (is_one_of(cell, {"", "nan", "n/a", "#n/a", "null"})) return std::nullopt;
  for (std::size_t at = 0; (at = cell.find(no_break_space)) != std::string::npos;)
    cell.replace(at, no_break_space.size(), " ");
  return cell;
}

/// Rows go to `subset` unless a column says otherwise. Paths are relative to the manifest.
inline void add_manifest(const Path& path, Subset subset, ListingByName& listing) {
  const TextFile file(path);
  const auto header = find_manifest_header(file);
  if (!header) throw Error("{}: no header names the columns: start with a line such as path,label", path.string());
  std::size_t next = header->line;
  const Cells names = read_row(file, next, header->split);
  while (next < file.lines().size()) {
    const TextLine& line = file.lines()[next];
    Cells cells = read_row(file, next, header->split);
    if (cells == names) continue;  // from joining two manifests
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    if (cells.size() > header->columns) {
      throw file.error(line, "{} cells under {} columns: quote a cell that holds the separator", cells.size(),
                       header->columns);
    }
    cells.resize(header->columns);
    if (cells[header->path].empty()) throw file.error(line, "the path is missing");
    const auto label = label_in(cells[header->label]);
    if (!label) throw file.error(line, "the label of \"{}\" is missing", cells[header->path]);
    const auto named = header->subset ? subset_named(cells[*header->subset]) : subset;
    if (!named)
      throw file.error(line, "the set must be train, val or test, not \"{}\"", cells[header->subset.value_or(0)]);
    listing.add(listed_path(path.parent_path(), cells[header->path]), *label, *named);
  }
}

inline Listing list_manifests(const std::map<Subset, Path>& manifests) {
  ListingByName listing;
  for (const auto& [subset, path] : manifests) add_manifest(path, subset, listing);
  return listing.finish();
}

/// `train.csv` and its fellows, or else the folder's one table that has a manifest's header. A table without one
/// is a stray file, unless it is all that could label the videos: they are not in several folders.
inline std::map<Subset, Path> find_manifests(const Path& root) {
  const Words extensions{".csv", ".tsv"};
  if (auto manifests = subset_entries(root, extensions); !manifests.empty()) return manifests;
  std::vector<Path> tables, manifests;
  Index folders = 0;
  for (const auto& entry : visible_entries(root)) {
    if (entry.is_directory()) ++folders;
    if (!is_one_of(entry.path().extension().string(), extensions)) continue;
    (find_manifest_header(TextFile(entry.path())) ? manifests : tables).push_back(entry.path());
  }
  if (manifests.size() > 1) {
    throw Error("both {} and {} are manifests: give the path of the one to use", manifests[0].string(),
                manifests[1].string());
  }
  if (!manifests.empty()) return {{Subset::train, manifests[0]}};
  if (!tables.empty() && folders < 2 && subset_entries(root, {""}).empty()) return {{Subset::train, tables[0]}};
  return {};
}

}  // namespace lockstep::detail
