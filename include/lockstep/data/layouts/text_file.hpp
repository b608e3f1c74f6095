// The lines of a list or manifest.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/data/layouts/unicode.hpp"
#include "lockstep/io/file_names.hpp"
#include "lockstep/media/file.hpp"

namespace lockstep::detail {

inline constexpr std::string_view no_break_space = "\xc2\xa0", byte_order_mark = "\xef\xbb\xbf";

/// Without the spaces, tabs and no-break spaces around it.
inline std::string trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : Words{" ", "\t", no_break_space}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return std::string(text);
}

template <class Number = Index>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// The form in which the names of classes are kept: in NFC, with plain spaces for no-break ones.
inline std::string normalised(std::string_view name) {
  std::string text = nfc(name);
  for (std::size_t at = 0; (at = text.find(no_break_space, at)) != std::string::npos;) {
    text.replace(at, no_break_space.size(), " ");
  }
  return text;
}

/// The parts of a text between any of the characters in `gaps`. None is empty.
inline std::vector<std::string> pieces(std::string_view text, std::string_view gaps) {
  std::vector<std::string> found;
  for (std::size_t start = 0; (start = text.find_first_not_of(gaps, start)) != std::string_view::npos;) {
    start += found.emplace_back(text.substr(start, text.find_first_of(gaps, start) - start)).size();
  }
  return found;
}

struct TextLine {
  Index number;  // from 1
  std::string text;
};

/// A UTF-8 file, with or without a byte-order mark and with any line endings. Blank lines are left out.
class TextFile {
 public:
  explicit TextFile(const Path& path) : path_(path) {
    const std::string bytes = naming(path, [&] { return LocalFile(path).contents(); });
    if (!is_utf8(bytes)) throw Error("{}: the text is not UTF-8: save it as UTF-8", path.string());
    std::string_view rest = bytes;
    for (Index number = 1; !rest.empty(); ++number) {
      if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
      const std::string_view text = rest.substr(0, rest.find_first_of("\r\n"));
      if (std::ssize(text) > limits::line_bytes) {
        throw error({number, {}}, "it is longer than the limit of {} bytes", limits::line_bytes);
      }
      if (!trimmed(text).empty()) lines_.push_back({number, std::string(text)});
      rest.remove_prefix(text.size());
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
    }
  }

  const Path& path() const { return path_; }
  const std::vector<TextLine>& lines() const { return lines_; }

  void refuse_empty() const {
    if (lines_.empty()) throw Error("{}: the file is empty", path_.string());
  }

  template <class... Arguments>
  Error error(const TextLine& line, fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    return Error("{}, line {}: {}", path_.string(), line.number,
                 fmt::format(format, std::forward<Arguments>(arguments)...));
  }

 private:
  Path path_;
  std::vector<TextLine> lines_;
};

}  // namespace lockstep::detail
