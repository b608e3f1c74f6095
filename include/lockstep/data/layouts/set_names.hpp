// Which set the name of a folder, a list or a cell stands for.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/data/subset.hpp"
#include "lockstep/io/file_names.hpp"

namespace lockstep::detail {

/// The runs of letters in a name, in lower case: `TrainSet_01` has `train` and `set`.
inline std::vector<std::string> words_in_name(std::string_view name) {
  std::vector<std::string> words;
  bool in_word = false, after_small = false;
  for (const char letter : name) {
    const bool is_capital = letter >= 'A' && letter <= 'Z', is_small = letter >= 'a' && letter <= 'z';
    const bool is_letter = is_capital || is_small || static_cast<unsigned char>(letter) >= 0x80;
    if (is_letter && (!in_word || (is_capital && after_small))) words.emplace_back();
    if (is_letter) words.back() += lower_case({letter});
    in_word = is_letter;
    after_small = is_small;
  }
  return words;
}

/// Whether a name has one of these words, or its plural in `s`.
inline bool has_word(std::string_view name, Words wanted) {
  return std::ranges::any_of(words_in_name(name), [&](const std::string& word) {
    return is_one_of(word, wanted) || (word.ends_with('s') && is_one_of(word.substr(0, word.size() - 1), wanted));
  });
}

/// Words that say what a folder or a list holds, and nothing of its set or class.
inline const Words container_words{"set",   "data",     "dataset", "list",  "split", "video",     "clip",
                                   "frame", "rawframe", "file",    "image", "label", "annotation"};

/// `word` is in lower case. A container word may be joined to it, as in `trainlist`.
inline std::optional<Subset> subset_of_word(const std::string& word) {
  const auto is = [&](Words starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) {
      return word == start || (word.starts_with(start) && has_word(word.substr(start.size()), container_words));
    });
  };
  if (is({"train", "training"})) return Subset::train;
  if (is({"val", "valid", "validate", "validation", "dev", "devel", "development", "eval", "evaluation"})) {
    return Subset::validation;
  }
  if (is({"test", "testing", "holdout", "heldout"})) return Subset::test;
  return std::nullopt;
}

/// The one set that a name mentions among any other words: `kinetics400_val`, but also the class `training dog`.
inline std::optional<Subset> subset_mentioned(std::string_view name) {
  std::optional<Subset> found;
  for (const std::string& word : words_in_name(name)) {
    const auto subset = subset_of_word(word);
    if (subset && found && subset != found) return std::nullopt;
    if (subset) found = subset;
  }
  return found;
}

/// The set of a name that can mean nothing else: `val`, `Test Set` or `videos_train`.
inline std::optional<Subset> subset_named(std::string_view name) {
  const auto is_plain = [](const std::string& word) { return subset_of_word(word) || has_word(word, container_words); };
  return std::ranges::all_of(words_in_name(name), is_plain) ? subset_mentioned(name) : std::nullopt;
}

/// Whether a name or a text has a word that speaks of sets, or of which samples belong together.
inline bool speaks_of_sets(std::string_view name) {
  return has_word(name, {"split", "subset", "partition", "fold", "kfold", "trainval", "traintest", "group"}) ||
         std::ranges::any_of(words_in_name(name), [](const auto& word) { return subset_of_word(word).has_value(); });
}

}  // namespace lockstep::detail
