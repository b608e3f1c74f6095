// Lists without a header. A line is `VIDEO LABEL`, `FOLDER LABEL COUNT`, mmaction2's `FOLDER COUNT LABEL`, or a path
// alone, whose folder then names its class.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lockstep/data/layouts/listing.hpp"
#include "lockstep/data/layouts/table.hpp"
#include "lockstep/data/layouts/video_finder.hpp"

namespace lockstep::detail {

struct VideoLine {
  const TextLine* line;
  Path video;
  std::vector<std::string> fields;  // none, a label, or two numbers
};

/// What follows the path. A label may have several words, but numbers among them would be spans or more labels.
inline std::optional<std::vector<std::string>> fields_in(const std::string& text) {
  std::vector<std::string> words = pieces(text, word_gaps);
  for (std::string& word : words) word = bare(word);
  const auto numbers = std::ranges::count_if(words, [](const auto& word) { return parse_number(word).has_value(); });
  if (words.size() < 2 || (words.size() == 2 && numbers == 2)) return words;
  const bool is_one_name = text.find_first_of("\t,;") == std::string::npos && !subset_named(words.back()) &&
                           std::ranges::none_of(words, [](const auto& word) { return is_digit(word.c_str()[0]); });
  return is_one_name ? std::optional(std::vector{bare(text)}) : std::nullopt;
}

/// A path may hold spaces, so it ends where it names a video.
inline VideoLine read_video_line(const TextFile& file, const TextLine& line, Subset subset, const VideoFinder& finder) {
  const std::string text = trimmed(line.text.substr(0, line.text.find_last_not_of(word_gaps) + 1));
  std::vector<std::size_t> ends;  // where the path may end, the likeliest first
  std::string shortened = text;
  const bool ends_in_number = take_last_number(shortened).has_value();
  if (ends_in_number && take_last_number(shortened)) ends.push_back(shortened.size());
  for (std::size_t gap = 0; (gap = text.find_first_of(word_gaps, gap + 1)) != std::string::npos;) ends.push_back(gap);
  ends.push_back(text.size());

  const auto read_up_to = [&](std::size_t end) -> std::optional<VideoLine> {
    const std::string name = bare(text.substr(0, end));
    auto fields = fields_in(text.substr(std::min(text.find_first_not_of(word_gaps, end), text.size())));
    if (name.empty() || !fields) return std::nullopt;
    return VideoLine{&line, finder.find(file.path(), name, subset), std::move(*fields)};
  };
  std::optional<VideoLine> missing;
  for (const std::size_t end : ends) {
    auto read = read_up_to(end);
    if (std::error_code unseen; read && std::filesystem::exists(read->video, unseen)) return std::move(*read);
    if (has_video_extension(bare(text.substr(0, end)))) {
      missing = std::move(read);
      break;
    }
    if (ends_in_number && end == shortened.size()) missing = std::move(read);
  }
  if (missing) return std::move(*missing);  // it will be reported with the unreadable videos
  throw file.error(line, "expected VIDEO LABEL or FOLDER LABEL COUNT, or a header such as path,label, not \"{}\"",
                   text);
}

/// Which of two numbers counts the frames: the one that agrees with more folders. Opening then checks every count.
inline std::size_t place_of_count(const TextFile& file, const std::vector<VideoLine>& lines,
                                  const VideoFinder& finder) {
  const auto agreeing = [&](std::size_t place) {
    return std::ranges::count_if(lines, [&](const VideoLine& line) {
      const Index frames = finder.frames_in(line.video);
      return place < line.fields.size() && frames > 0 && parse_number(line.fields[place]) == frames;
    });
  };
  if (lines.size() > 1 && lines[0].fields.size() == 1 && agreeing(0) == std::ssize(lines)) {
    throw Error("{}: its numbers count the folders' frames, so it has no labels: write FOLDER LABEL COUNT",
                file.path().string());
  }
  return agreeing(0) > agreeing(1) ? 0 : 1;
}

/// For lines that are a path alone. If earlier lists had labels, a folder stands for the one class that it had there.
inline void add_by_folder(const TextFile& file, const std::vector<VideoLine>& lines, Subset subset, Listing& listing) {
  const auto folder_of = [](const Path& video) { return normalised(video.parent_path().filename().string()); };
  std::map<std::string, std::set<std::string>> classes;
  for (const ListedVideo& video : listing.videos) classes[folder_of(video.path)].insert(video.class_name);
  const bool is_first_list = classes.empty();
  for (const VideoLine& line : lines) {
    const std::string folder = folder_of(line.video);
    if (is_first_list || classes[folder].size() == 1) {
      listing.videos.push_back({line.video, subset, is_first_list ? folder : *classes[folder].begin()});
    } else if (subset == Subset::test) {
      listing.leave_out_unlabelled(line.video);
    } else {
      throw file.error(*line.line, "the label is missing, and the folder \"{}\" is not a class", folder);
    }
  }
}

inline void add_video_list(const TextFile& file, Subset subset, const VideoFinder& finder, Listing& listing) {
  std::vector<VideoLine> lines;
  for (const TextLine& line : file.lines()) {
    if (pieces(line.text, word_gaps).empty()) continue;  // a spreadsheet's empty row
    lines.push_back(read_video_line(file, line, subset, finder));
    if (lines.back().fields.size() == lines.front().fields.size()) continue;
    throw file.error(line, "expected as many values after the path as on line {}, not \"{}\"",
                     lines.front().line->number, trimmed(line.text));
  }
  if (lines.empty() || lines.front().fields.empty()) return add_by_folder(file, lines, subset, listing);
  const std::size_t count = place_of_count(file, lines, finder);
  for (const auto& [line, video, fields] : lines) {
    const bool has_count = fields.size() == 2;
    const auto name = label_in(fields[has_count ? 1 - count : 0]);
    if (!name) throw file.error(*line, "the label is missing");
    listing.videos.push_back({video, subset, *name, has_count ? parse_number(fields[count]) : std::nullopt});
  }
}

}  // namespace lockstep::detail
