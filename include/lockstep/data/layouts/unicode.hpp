// Checks and normalises UTF-8 text.
#pragma once

#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace lockstep::detail {

/// A zero byte does not count as text: it is the sign of UTF-16 or of a binary file.
inline bool is_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return text.find('\0') == std::string_view::npos &&
         ::utf8proc_decompose(bytes, std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

/// `form` is a set of utf8proc's options. Bytes that are not UTF-8, as a file's name may be, come back unchanged.
inline std::string unicode_form(std::string_view text, int form) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = ::utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | form));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

/// An accent and its letter become one character, as keyboards type them. Names are compared in this form.
inline std::string nfc(std::string_view text) { return unicode_form(text, UTF8PROC_COMPOSE); }

/// An accent follows its letter as a character of its own, as macOS stores the names of files.
inline std::string nfd(std::string_view text) { return unicode_form(text, UTF8PROC_DECOMPOSE); }

/// Equal for texts that differ only in letter case, in any alphabet, or in the width of their letters.
inline std::string case_folded(std::string_view text) {
  return unicode_form(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}

}  // namespace lockstep::detail
