// The cells of a CSV file's rows.
#pragma once

#include <csv.h>

#include <memory>
#include <string>
#include <vector>

#include "lockstep/data/layouts/text_file.hpp"

namespace lockstep::detail {

using Cells = std::vector<std::string>;

inline constexpr std::string_view cell_separators = ",;\t|";

/// Empty if a quote is still open at the end, so that the row goes on in the next line.
inline Cells split_cells(std::string row, char separator) {
  // A stray quote, as in `5" screen`, is text. But a row that spans lines must follow RFC 4180 strictly, or else one
  // such quote could swallow the rows after it.
  const bool spans_lines = row.find('\n') != std::string::npos;
  csv_parser parser{};
  ::csv_init(&parser, spans_lines ? CSV_STRICT : 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, ::csv_free);
  ::csv_set_delim(&parser, static_cast<unsigned char>(separator));

  struct Parsed {
    Cells cells;
    bool has_ended = false;
  } parsed;
  const auto on_cell = [](void* text, std::size_t size, void* to) {
    static_cast<Parsed*>(to)->cells.push_back(trimmed({static_cast<const char*>(text), size}));
  };
  const auto on_end = [](int /*terminator*/, void* to) { static_cast<Parsed*>(to)->has_ended = true; };
  row += '\n';
  const bool is_whole = ::csv_parse(&parser, row.data(), row.size(), on_cell, on_end, &parsed) == row.size();
  return is_whole && parsed.has_ended ? std::move(parsed.cells) : Cells{};
}

/// The row that starts at `lines()[next]`, which then moves past it.
inline Cells read_row(const TextFile& file, std::size_t& next, char separator) {
  const TextLine& first = file.lines()[next];
  for (std::string row; next < file.lines().size() && std::ssize(row) <= limits::line_bytes; row += '\n') {
    row += file.lines()[next++].text;
    if (Cells cells = split_cells(row, separator); !cells.empty()) return cells;
  }
  throw file.error(first, "a quote is never closed: put the cell in quotes, and double each quote inside it");
}

}  // namespace lockstep::detail
