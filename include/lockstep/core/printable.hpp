// Keeps control characters in users' names from reaching a terminal.
#pragma once

#include <string>
#include <string_view>

namespace lockstep {

/// Control characters, C1 ones included, become `\xNN`. Those in `kept` stay as they are.
inline std::string printable(std::string_view text, std::string_view kept = {}) {
  std::string result;
  // `trailing` counts the bytes that the present UTF-8 character still lacks.
  for (int trailing = 0; !text.empty(); text.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const bool starts_c1 = byte == 0xc2 && text.size() > 1 && (text[1] & 0xe0) == 0x80;
    const bool control = byte < 0x20 || byte == 0x7f || starts_c1 || ((byte & 0xe0) == 0x80 && trailing == 0);
    if (control && kept.find(text[0]) == std::string_view::npos) {
      constexpr std::string_view digits = "0123456789abcdef";
      result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    } else {
      result += text[0];
    }
    trailing = control                        ? 0
               : byte >= 0xf0                 ? 3
               : byte >= 0xe0                 ? 2
               : byte >= 0xc0                 ? 1
               : byte >= 0x80 && trailing > 0 ? trailing - 1
                                              : 0;
  }
  return result;
}

}  // namespace lockstep
