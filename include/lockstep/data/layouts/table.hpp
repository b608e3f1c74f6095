// A CSV file whose columns are found by their names. It remembers which of them were used.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lockstep/data/layouts/csv.hpp"

namespace lockstep::detail {

/// Nothing for what spreadsheets and data frames write in place of a missing value.
inline std::optional<std::string> label_in(const std::string& cell) {
  if (is_one_of(cell, {"", "nan", "n/a", "#n/a", "null"})) return std::nullopt;
  return normalised(cell);
}

/// Nothing stands for a column that the table lacks.
using Column = std::optional<std::size_t>;

struct TableRow {
  const TextLine* line;
  Cells cells;  // one for each column

  std::string operator[](Column column) const { return column ? cells[*column] : ""; }
};

class Table {
 public:
  /// The header is the first line that has all the required columns, which also tells the separator. A title may stand
  /// above it. `file` must outlive the table.
  static std::optional<Table> find(const TextFile& file, std::initializer_list<Words> required) {
    constexpr std::size_t title_lines = 20;
    for (std::size_t line = 0; line < std::min(file.lines().size(), title_lines + 1); ++line) {
      for (const char separator : cell_separators) {
        Table table(file, line, split_cells(file.lines()[line].text, separator));
        if (!std::ranges::all_of(required, [&](Words names) { return table.column(names).has_value(); })) continue;
        table.read_rows(separator);
        return table;
      }
    }
    return std::nullopt;
  }

  const TextFile& file() const { return *file_; }
  const Cells& header() const { return header_; }
  const TextLine& header_line() const { return file_->lines()[line_]; }

  /// Without the empty ones.
  const std::vector<TableRow>& rows() const { return rows_; }

  /// The column with the earliest of these names. Case, spaces, hyphens and underscores do not count.
  Column column(Words names) const {
    Cells cells = header_;
    for (std::string& cell : cells) cell = without_gaps(normalised(cell));
    for (const std::string_view name : names) {
      const auto count = std::count(cells.begin(), cells.end(), name);
      if (count > 1) throw file_->error(header_line(), "{} columns are named {}: keep one", count, name);
      if (count == 1) return to_size(std::find(cells.begin(), cells.end(), name) - cells.begin());
    }
    return std::nullopt;
  }

  /// Notes that a column is read, and returns it.
  Column use(Column column) {
    if (column) used_.insert(*column);
    return column;
  }
  Column use(Words names) { return use(column(names)); }

  /// Those that are not read and have a value in some row.
  std::vector<std::size_t> unused_columns() const {
    std::vector<std::size_t> unused;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      if (!used_.contains(column) && !all_values(column, [](const auto&) { return false; })) unused.push_back(column);
    }
    return unused;
  }

  /// Whether `holds(cell)` for every cell of a column that is not empty.
  bool all_values(std::size_t column, auto holds) const {
    return std::ranges::all_of(rows_, [&](const TableRow& row) { return row[column].empty() || holds(row[column]); });
  }

 private:
  Table(const TextFile& file, std::size_t line, Cells header) : file_(&file), line_(line), header_(std::move(header)) {}

  void read_rows(char separator) {
    for (std::size_t next = line_ + 1; next < file_->lines().size();) {
      const TextLine& line = file_->lines()[next];
      Cells cells = read_row(*file_, next, separator);
      if (cells == header_) continue;  // from joining two files
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (cells.empty()) continue;
      if (cells.size() > header_.size()) {
        throw file_->error(line, "{} cells under {} columns: quote a cell that holds the separator", cells.size(),
                           header_.size());
      }
      cells.resize(header_.size());
      rows_.push_back({&line, std::move(cells)});
    }
  }

  const TextFile* file_;
  std::size_t line_;  // the header's, among the file's lines
  Cells header_;
  std::vector<TableRow> rows_;
  std::set<std::size_t> used_;
};

}  // namespace lockstep::detail
