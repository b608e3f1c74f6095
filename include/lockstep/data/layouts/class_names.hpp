// Files that name classes, or give their colours, a line for each from class 0.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "lockstep/data/layouts/list_words.hpp"
#include "lockstep/media/palette.hpp"

namespace lockstep::detail {

/// A class's number is its line's place. Lines such as `1 run` and `0 sit`, in that order, say otherwise.
inline void refuse_shuffled_numbers(const TextFile& file) {
  for (const bool at_start : {true, false}) {
    std::vector<Index> numbers;
    for (const TextLine& line : file.lines()) {
      const std::vector<std::string> words = pieces(line.text, " \t,;:");
      if (words.size() > 1) numbers.push_back(parse_number(at_start ? words.front() : words.back()).value_or(-1));
    }
    const std::set<Index> distinct(numbers.begin(), numbers.end());
    const bool number_the_lines = distinct.size() == file.lines().size() && *distinct.begin() == 0 &&
                                  *distinct.rbegin() == std::ssize(distinct) - 1;
    if (number_the_lines && !std::ranges::is_sorted(numbers)) {
      throw Error("{}: its lines have numbers, but are not in their order: sort them", file.path().string());
    }
  }
}

inline std::vector<std::string> read_class_names(const Path& path) {
  const TextFile file(path);
  file.refuse_empty();
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const TextLine& line : file.lines()) {
    names.push_back(normalised(trimmed(line.text)));
    if (!seen.insert(names.back()).second) throw file.error(line, "the class \"{}\" is named twice", names.back());
  }
  refuse_shuffled_numbers(file);
  return names;
}

/// Whether a line of a list gives this name back as it is.
inline bool fits_on_a_line(const std::string& name) {
  return !name.empty() && std::ssize(name) <= limits::line_bytes && is_utf8(name) && name == trimmed(name) &&
         name.find_first_of("\r\n") == std::string::npos && !name.starts_with(byte_order_mark);
}

inline std::vector<std::string> numbered_classes(Index count) {
  std::vector<std::string> names;
  while (std::ssize(names) < count) names.push_back(std::to_string(names.size()));
  return names;
}

/// A line is `RED GREEN BLUE`, and perhaps words, which are passed over.
inline Palette read_palette(const Path& path) {
  const TextFile file(path);
  file.refuse_empty();
  Palette palette;
  for (const TextLine& line : file.lines()) {
    std::vector<Index> numbers;
    for (const std::string& word : pieces(line.text, word_gaps)) {
      if (const auto number = parse_number(bare(word))) numbers.push_back(*number);
    }
    if (numbers.size() != 3 || std::ranges::min(numbers) < 0 || std::ranges::max(numbers) > 255) {
      throw file.error(line, "expected RED GREEN BLUE, each from 0 to 255, not \"{}\"", trimmed(line.text));
    }
    std::ranges::transform(numbers, palette.emplace_back().begin(),
                           [](Index level) { return static_cast<std::uint8_t>(level); });
    if (std::ranges::count(palette, palette.back()) > 1) throw file.error(line, "an earlier class has this colour");
  }
  return palette;
}

}  // namespace lockstep::detail
