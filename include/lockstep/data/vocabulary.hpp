// Turns typed text into the ids that an `Embedding` takes.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/core/shape.hpp"
#include "lockstep/data/layouts/unicode.hpp"
#include "lockstep/io/file_names.hpp"

namespace lockstep {

namespace detail {
/// The form in which words and answers are compared: Unicode's NFC, with ASCII letters in lower case.
inline std::string comparable(std::string_view text) { return lower_case(nfc(text)); }
}  // namespace detail

/// The words of UTF-8 text in NFC, with ASCII letters in lower case. Spaces and punctuation part them, typographic ones
/// too.
inline std::vector<std::string> split_words(std::string_view text) {
  // The first bytes of U+2000 to U+207F and U+3000 to U+303F, and the full-width , ? and !
  const detail::Words long_marks{"\xe2\x80", "\xe2\x81", "\xe3\x80", "\xef\xbc\x8c", "\xef\xbc\x9f", "\xef\xbc\x81"};
  const detail::Words short_marks{"\xc2\xa0", "\xc2\xa1", "\xc2\xab", "\xc2\xb4", "\xc2\xbb", "\xc2\xbf"};
  const std::string lower = detail::comparable(text);
  std::vector<std::string> words(1);
  for (std::string_view rest = lower; !rest.empty();) {
    const auto begins = [&](std::string_view mark) { return rest.starts_with(mark); };
    const auto byte = static_cast<unsigned char>(rest[0]);
    const bool is_letter = byte >= 0x80 || (byte >= 'a' && byte <= 'z') || detail::is_digit(rest[0]);
    std::size_t gap = is_letter ? 0 : 1;
    if (std::ranges::any_of(short_marks, begins)) gap = 2;
    if (std::ranges::any_of(long_marks, begins)) gap = 3;
    if (gap == 0) words.back() += rest[0];
    if (gap > 0 && !words.back().empty()) words.emplace_back();
    rest.remove_prefix(std::clamp<std::size_t>(gap, 1, rest.size()));
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// The words that a network knows.
class Vocabulary {
 public:
  static constexpr int unknown = 0;  ///< the id of every word that it does not have

  /// Numbers the distinct words from 1, in sorted order.
  explicit Vocabulary(std::vector<std::string> words) : words_(std::move(words)) {
    std::ranges::sort(words_);
    words_.erase(std::unique(words_.begin(), words_.end()), words_.end());
    for (int id = 1; const std::string& word : words_) ids_.emplace(detail::nfc(word), id++);
  }

  /// Of ids, `unknown` included: the value for `NetworkOptions::vocabulary`.
  Index size() const { return std::ssize(words_) + 1; }
  const std::vector<std::string>& words() const { return words_; }

  int id(const std::string& word) const {
    const auto found = ids_.find(detail::nfc(word));
    return found == ids_.end() ? unknown : found->second;
  }

  std::vector<int> encode(std::string_view text) const {
    std::vector<int> ids;
    for (const std::string& word : split_words(text)) ids.push_back(id(word));
    return ids;
  }

 private:
  std::vector<std::string> words_;
  std::map<std::string, int> ids_;  // by each word in NFC
};

}  // namespace lockstep
