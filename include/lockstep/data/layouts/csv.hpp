// The cells of a CSV file's rows.
#pragma once

// The parser's header leans on these.
#include <algorithm>
#include <limits>
#include <string>
#include <vector>

// clang-format off
#include <libfccp/csv.h>
// clang-format on

#include "lockstep/data/layouts/text_file.hpp"

namespace lockstep::detail {

using Cells = std::vector<std::string>;

/// Empty if a quote is still open at the end, so that the row goes on in the next line.
template <char Separator>
Cells split_cells(const std::string& row) {
  using Quoting = ::io::double_quote_escape<Separator, '"'>;
  Cells cells;
  try {
    for (const char* at = row.c_str(); at <= row.c_str() + row.size();) {
      const char* stop = Quoting::find_next_column_end(at);
      std::string cell = trimmed({at, stop});
      char *begin = cell.data(), *end = begin + cell.size();
      Quoting::unescape(begin, end);
      cells.push_back(trimmed({begin, end}));
      at = stop + 1;
    }
  } catch (const ::io::error::escaped_string_not_closed&) {
    return {};
  }
  return cells;
}

using CellSplitter = Cells (*)(const std::string&);
inline constexpr CellSplitter cell_splitters[]{split_cells<','>, split_cells<';'>, split_cells<'\t'>, split_cells<'|'>};

/// The row that starts at `lines()[next]`, which then moves past it.
inline Cells read_row(const TextFile& file, std::size_t& next, CellSplitter split) {
  const TextLine& first = file.lines()[next];
  for (std::string row; next < file.lines().size() && std::ssize(row) <= limits::line_bytes; row += '\n') {
    row += file.lines()[next++].text;
    if (Cells cells = split(row); !cells.empty()) return cells;
  }
  throw file.error(first, "a quote is never closed");
}

}  // namespace lockstep::detail
