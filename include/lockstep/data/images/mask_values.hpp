// Settles which class each value in a data set's masks stands for, and refuses values that are no class numbers.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/data/image_readers.hpp"

namespace lockstep::detail {

/// How often each value occurs in a data set's masks.
struct MaskCensus {
  static constexpr int white = 255;

  /// Takes one mask's pixels by value.
  void add(const std::string& mask, std::map<int, Index> counts, std::optional<int> ignored) {
    if (ignored) counts.erase(*ignored);
    for (const auto& [value, count] : counts) {
      pixels[value] += count;
      first_mask.try_emplace(value, mask);
    }
    one_meets_white = one_meets_white || (counts.contains(1) && counts.contains(white));
  }

  std::map<int, Index> pixels;
  std::map<int, std::string> first_mask;  // that holds each value
  bool one_meets_white = false;           // in some one mask
};

/// Black and white masks get other values from soft edges, resizing or a spell as JPEG. Read as class numbers, those
/// would add classes, and turn white from the foreground into unlabelled pixels. `named` is as in `MaskValues`.
inline void refuse_soft_masks(const MaskCensus& census, int named) {
  constexpr int white = MaskCensus::white, nearly_white = 200;
  const auto& pixels = census.pixels;
  if (pixels.size() < 3 || pixels.begin()->first != 0 || pixels.rbegin()->first != white || named > white) return;
  const int brightest = std::next(pixels.rbegin())->first;
  Index grey = -pixels.at(0) - pixels.at(white);
  for (const auto& [value, count] : pixels) grey += count;
  // Where classes are named, sparse labels such as scribbles are likelier, so the greys must be far rarer.
  const bool is_rare = grey * (named > 0 ? 1000 : 4) < pixels.at(white);
  const bool has_two_foregrounds = brightest == 1 && !census.one_meets_white;
  if (!is_rare && (named > 0 || (brightest < nearly_white && !has_two_foregrounds))) return;
  throw Error(
      "{}: it holds the value {}, but the masks seem to be black and white: make every pixel 0 or 255. If the values "
      "are classes and 255 marks unlabelled pixels, give 255 as the ignored value",
      census.first_mask.at(brightest), brightest);
}

/// Which class each value of a mask stands for.
struct MaskValues {
  static constexpr int white = MaskCensus::white;

  /// `named` is 0 if no file gives the number of classes.
  MaskValues(const MaskCensus& census, int named, std::optional<int> ignored_value, ColourTable table)
      : ignored(ignored_value), colours(std::move(table)) {
    refuse_soft_masks(census, named);
    std::set<int> values;
    for (const auto& [value, count] : census.pixels) values.insert(value);
    black_and_white = (named == 0 || named == 2) && values == std::set{0, white};
    values.erase(white);
    classes = named > 0 ? named : black_and_white ? 2 : values.empty() ? 0 : *values.rbegin() + 1;
    // Grey levels that were chosen to be seen, such as 0, 85 and 170, leave most numbers unused.
    if (named == 0 && classes > 32 && 4 * std::ssize(values) < classes) {
      throw Error(
          "{}: it holds the value {}, which would make {} classes, but only {} of them occur: number the classes from "
          "0, or name them all in classes.txt",
          census.first_mask.at(classes - 1), classes - 1, classes, values.size());
    }
  }

  int label(int value) const {
    if (value == ignored) return unlabelled;
    if (value != white || classes > white) return value;
    return black_and_white ? 1 : unlabelled;
  }

  std::optional<int> ignored;
  ColourTable colours;
  bool black_and_white;
  int classes;
};

}  // namespace lockstep::detail
