// The words of a list's line. Spaces, tabs, commas or semicolons part them, and a path may hold any of those.
#pragma once

#include "lockstep/data/layouts/text_file.hpp"

namespace lockstep::detail {

inline constexpr std::string_view word_gaps = " \t,;";

/// Without the gaps and quotes around it.
inline std::string bare(std::string_view text) {
  const std::size_t last = text.find_last_not_of(word_gaps);
  std::string word = trimmed(text.substr(0, last == std::string_view::npos ? 0 : last + 1));
  return word.size() >= 2 && word.starts_with('"') && word.ends_with('"') ? word.substr(1, word.size() - 2) : word;
}

/// The bare words before and after the gap that starts at `gap`.
inline std::pair<std::string, std::string> split_at(std::string_view text, std::size_t gap) {
  return {bare(text.substr(0, gap)), bare(text.substr(std::min(text.find_first_not_of(word_gaps, gap), text.size())))};
}

/// Removes the last word of a line and returns it, if it is a whole number with something before it.
inline std::optional<Index> take_last_number(std::string& text) {
  const std::string line = trimmed(text.substr(0, text.find_last_not_of(word_gaps) + 1));
  const std::size_t gap = line.find_last_of(word_gaps);
  if (gap == std::string::npos) return std::nullopt;
  const auto number = parse_number(bare(line.substr(gap + 1)));
  if (number) text = line.substr(0, gap);
  return number;
}

/// A path as a list gives it: relative to `root` unless absolute, and perhaps written on Windows. Its accents
/// may be in another Unicode form than the file's.
inline Path listed_path(const Path& root, std::string text) {
  std::replace(text.begin(), text.end(), '\\', '/');
  while (text.size() > 1 && text.ends_with('/')) text.pop_back();
  while (text.starts_with("./")) text.erase(0, 2);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return root / text;
  for (const std::string& form : {text, nfc(text), nfd(text)}) {
    if (std::error_code unseen; std::filesystem::exists(root / form, unseen)) return root / form;
  }
  return root / text;
}

}  // namespace lockstep::detail
