// The text of `Videos::summary`. `videos` is a `Videos` throughout.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "lockstep/data/sampling.hpp"
#include "lockstep/data/subset.hpp"
#include "lockstep/io/text.hpp"

namespace lockstep::detail {

/// A row for each class. A long table is cut to its first rows and the smallest and the largest class.
std::string class_table(const auto& videos) {
  constexpr std::size_t most_rows = 20, first_rows = 10;
  std::vector<std::array<Index, 3>> counts(videos.class_names.size());
  for (std::size_t column = 0; const auto* set : {&videos.train, &videos.validation, &videos.test}) {
    for (Index i = 0; i < set->size(); ++i) {
      if (set->label(i) >= 0 && set->label(i) < videos.class_count()) ++counts[to_size(set->label(i))][column];
    }
    ++column;
  }
  std::string text = "\n  training  validation    test  class";
  const auto add_row = [&](auto row, const char* remark) {
    text += fmt::format("\n  {:8}  {:10}  {:6}  {}{}", (*row)[0], (*row)[1], (*row)[2],
                        printable(videos.class_names[to_size(row - counts.begin())]), remark);
  };
  const bool is_cut = counts.size() > most_rows;
  for (auto row = counts.begin(); row != (is_cut ? counts.begin() + first_rows : counts.end()); ++row) add_row(row, "");
  if (!is_cut) return text;
  text += fmt::format("\n  and {} more classes; of all {}:", counts.size() - first_rows, counts.size());
  const auto [smallest, largest] = std::ranges::minmax_element(counts);
  add_row(smallest, " (the smallest)");
  add_row(largest, " (the largest)");
  return text;
}

/// A video that is shorter than a clip repeats its last frame.
std::string padding_line(const auto& videos, Index frames) {
  Index short_videos = 0, padding = 0;
  for (Index i = 0; i < videos.train.size(); ++i) {
    const Index own = std::ssize(window_frames(videos.train.video(i)->info().timeline, videos.options, frames, 0));
    short_videos += own < frames ? 1 : 0;
    padding += frames - own;
  }
  if (padding == 0) return fmt::format("\n  padding: none in training clips of {} frames", frames);
  return fmt::format(
      "\n  padding: {:.1f}% of training clips of {} frames; {} videos are shorter and repeat their last frame",
      100 * static_cast<double>(padding) / static_cast<double>(frames * videos.train.size()), frames, short_videos);
}

std::string summarise_videos(const auto& videos, Index frames) {
  constexpr std::size_t most_skipped = 5;
  const std::vector<SkippedVideo>& skipped = videos.skipped;
  std::string text = fmt::format("{} classes: {} training, {} validation and {} test videos", videos.class_count(),
                                 videos.train.size(), videos.validation.size(), videos.test.size());
  if (!skipped.empty()) text += fmt::format("; {} skipped as unreadable", skipped.size());
  text += class_table(videos);
  if (!videos.split_source.empty()) text += "\n  split: " + printable(videos.split_source);
  for (const std::string& line : videos.left_out) text += "\n  skipped: " + printable(line);
  for (std::size_t i = 0; i < std::min(skipped.size(), most_skipped); ++i) {
    text += fmt::format("\n  skipped from the {} set: {}", subset_name(skipped[i].subset), printable(skipped[i].cause));
  }
  if (skipped.size() > most_skipped) text += fmt::format("\n  skipped: {} more", skipped.size() - most_skipped);
  return frames > 0 ? text + padding_line(videos, frames) : text;
}

}  // namespace lockstep::detail
