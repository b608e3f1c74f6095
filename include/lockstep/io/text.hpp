// Keeps users' names as text wherever they are shown.
#pragma once

#include <string>
#include <string_view>

#include "lockstep/core/printable.hpp"

namespace lockstep {

/// A quoted CSV field. One that a spreadsheet would take for a formula gets an apostrophe in front.
inline std::string csv_field(std::string_view text) {
  std::string result = "\"";
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos)
    result += '\'';
  for (const char letter : text) result.append(letter == '"' ? 2 : 1, letter);
  return result + '"';
}

}  // namespace lockstep
