// Keeps users' names as text wherever they are shown.
#pragma once

#include <string>
#include <string_view>

#include "lockstep/core/format.hpp"

namespace lockstep {

/// For a terminal: control characters, C1 ones included, become `\xNN`.
inline std::string printable(std::string_view text) {
  std::string result;
  for (int trailing = 0; !text.empty(); text.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const bool starts_c1 = byte == 0xc2 && text.size() > 1 && (text[1] & 0xe0) == 0x80;
    const bool control = byte < 0x20 || byte == 0x7f || starts_c1 || ((byte & 0xe0) == 0x80 && trailing == 0);
    result += control ? fmt::format("\\x{:02x}", byte) : std::string(1, text[0]);
    trailing = control                        ? 0
               : byte >= 0xf0                 ? 3
               : byte >= 0xe0                 ? 2
               : byte >= 0xc0                 ? 1
               : byte >= 0x80 && trailing > 0 ? trailing - 1
                                              : 0;
  }
  return result;
}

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
