// Which files of a folder are a video's frames, and their order.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lockstep/core/shape.hpp"
#include "lockstep/io/file_names.hpp"

namespace lockstep::detail {

/// A file's name without its extension, taken apart: `Cam2_007.jpg` has the pattern `cam_` and the numbers 2 and 007.
struct FrameName {
  explicit FrameName(const Path& path) : file(path.filename().string()), stem(lower_case(path.stem().string())) {
    for (std::size_t i = 0; i < stem.size(); ++i) {
      if (!is_digit(stem[i])) {
        pattern += stem[i];
      } else if (i > 0 && is_digit(stem[i - 1])) {
        numbers.back() += stem[i];
      } else {
        numbers.emplace_back(1, stem[i]);
      }
    }
  }

  /// The last number, or -1 if it is too long to be a count of frames.
  Index counter() const {
    Index value = -1;
    std::from_chars(numbers.back().data(), numbers.back().data() + numbers.back().size(), value);
    return value;
  }

  /// The place of the point, if the last two numbers are written as one decimal. Otherwise `npos`.
  std::size_t decimal_point() const {
    const std::size_t point = stem.find_last_of("0123456789") - numbers.back().size();
    return numbers.size() > 1 && stem[point] == '.' && is_digit(stem[point - 1]) ? point : std::string::npos;
  }

  std::string file, stem, pattern;
  std::vector<std::string> numbers;
};

/// The frames that share a pattern.
using FrameSeries = std::vector<FrameName>;

/// Whether `pattern` has a word, which `other` lacks, that marks optical flow, depth or thumbnails.
inline bool is_companion(const std::string& pattern, const std::string& other) {
  const auto words = [](const std::string& text) {
    std::multiset<std::string> found;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
      end = std::min(text.find_first_of("_-. ", at), text.size());
      found.insert(text.substr(at, end - at));
    }
    return found;
  };
  const auto own = words(pattern), others = words(other);
  return std::ranges::any_of(own, [&](const std::string& word) {
    return own.count(word) > others.count(word) &&
           is_one_of(word, {"flow", "flowx", "flowy", "optflow", "x", "y", "u", "v", "depth", "thumb", "thumbnail"});
  });
}

/// The one series that all others accompany, as `flow_x_1.jpg` and `flow_y_1.jpg` accompany `img_1.jpg`.
inline FrameSeries main_series(const std::map<std::string, FrameSeries>& all) {
  for (const auto& candidate : all) {
    const auto yields = [&](const auto& other) {
      return other.first == candidate.first ||
             (is_companion(other.first, candidate.first) && !is_companion(candidate.first, other.first));
    };
    if (std::ranges::all_of(all, yields)) return candidate.second;
  }
  throw Error("{} and {} are not frames of one series: keep one series in a folder", all.begin()->second[0].file,
              all.rbegin()->second[0].file);
}

/// Names that are times in seconds, as 0.04, 0.2 and 0.24, are put in order as decimals and not as pairs of numbers.
/// Unlike the counter of `take1.9` and `take1.10`, a fraction of varying length does not end in 0.
inline void order_decimals(FrameSeries& series) {
  std::size_t places = 0;
  bool is_time = false;
  for (const FrameName& name : series) {
    const std::string& fraction = name.numbers.back();
    if (name.decimal_point() == std::string::npos || (fraction.size() > 1 && fraction.ends_with('0'))) return;
    places = std::max(places, fraction.size());
    is_time = is_time || fraction.starts_with('0');
  }
  if (!is_time) return;
  for (FrameName& name : series) {
    const std::size_t length = name.numbers.back().size();
    name.stem.insert(name.decimal_point() + 1 + length, places - length, '0');
    name.numbers.back().resize(places, '0');
  }
  std::ranges::sort(series, {}, [](const FrameName& name) { return natural_key(name.stem); });
}

/// Refuses a frame that is there twice, and a count that starts again, as from `cam1_30` to `cam2_1`. The seconds of
/// a clock, which start again after 59, and decimals are no such count.
inline void refuse_repeats(const FrameSeries& series) {
  const Index first = series[0].counter();
  bool is_counting = (first == 0 || first == 1) && series[0].decimal_point() == std::string::npos;
  for (std::size_t i = 1; i < series.size(); ++i) {
    const FrameName &before = series[i - 1], &name = series[i];
    const bool starts_again = is_counting && i > 1 && name.counter() == first && before.counter() != 59;
    if (starts_again || natural_key(before.stem) == natural_key(name.stem)) {
      throw Error("{} and {} are not frames of one series: keep one series in a folder", before.file, name.file);
    }
    is_counting = is_counting && name.counter() == first + static_cast<Index>(i);
  }
}

/// Refuses a file that is named like a frame which the series lacks, such as `7.gif` or `7.jpg.part`. A file beside
/// a frame of the same number, or a text, is taken for a note on it.
inline void refuse_unknown_frames(const FrameSeries& series, const std::vector<Path>& others) {
  if (others.empty()) return;
  std::set<std::string> present;
  for (const FrameName& name : series) present.insert(natural_key(FrameName(name.file).stem));
  for (const Path& path : others) {
    if (is_one_of(path.extension().string(), {".txt", ".csv", ".json", ".xml", ".md", ".log", ".labels"})) continue;
    const FrameName name(has_image_extension(path.stem()) ? path.stem() : path);
    if (name.numbers.empty() || name.pattern != series[0].pattern || present.contains(natural_key(name.stem))) continue;
    throw Error("{} is named like a frame, but not like an image: convert it or remove it", path.filename().string());
  }
}

/// The numbered images of a folder, in order.
inline std::vector<std::string> frame_names(const Path& folder) {
  std::map<std::string, FrameSeries> by_pattern;
  std::vector<Path> others;
  for (const auto& entry : visible_entries(folder)) {
    if (is_frame(entry)) {
      FrameName name(entry.path());
      by_pattern[name.pattern].push_back(name);
    } else if (!entry.is_directory()) {
      others.push_back(entry.path());
    }
  }
  if (by_pattern.empty()) throw Error("the folder has no numbered images");
  FrameSeries series = main_series(by_pattern);
  order_decimals(series);
  refuse_repeats(series);
  refuse_unknown_frames(series, others);
  std::vector<std::string> names;
  names.reserve(series.size());
  for (FrameName& name : series) names.push_back(std::move(name.file));
  return names;
}

}  // namespace lockstep::detail
