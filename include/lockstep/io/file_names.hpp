// Which names in a folder are data, and their order.
#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lockstep/core/error.hpp"

namespace lockstep::detail {

using Path = std::filesystem::path;
using Words = std::initializer_list<std::string_view>;

// These ignore the locale, which belongs to the host.
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

/// Whether the text is one of the lower-case words, in any letter case.
inline bool is_one_of(const std::string& text, Words words) {
  return std::find(words.begin(), words.end(), lower_case(text)) != words.end();
}

/// In lower case, without spaces, hyphens and underscores: the form in which `File name` and `file_name` are equal.
inline std::string without_gaps(const std::string& name) {
  std::string kept = lower_case(name);
  std::erase_if(kept, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  return kept;
}

/// Sorts `frame2` before `frame10`: each number loses its leading zeros and gains its length in front.
inline std::string natural_key(std::string_view name) {
  std::string key;
  for (auto at = name.begin(); at != name.end();) {
    const auto end = std::find_if_not(at, name.end(), is_digit);
    if (end == at) {
      key += *at++;
      continue;
    }
    at = std::find_if(at, end, [](char digit) { return digit != '0'; });
    key.append({'0', static_cast<char>(end - at)}).append(at, end);
    at = end;
  }
  return key;
}

/// What a folder holds, in natural order, without hidden files and what systems leave behind.
inline std::vector<std::filesystem::directory_entry> visible_entries(const Path& folder) {
  std::vector<std::pair<std::string, std::filesystem::directory_entry>> keyed;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    const Words litter{"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information", "lost+found"};
    if (!name.starts_with('.') && !is_one_of(name, litter)) keyed.emplace_back(natural_key(name), entry);
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::filesystem::directory_entry> entries;
  entries.reserve(keyed.size());
  for (auto& [key, entry] : keyed) entries.push_back(std::move(entry));
  return entries;
}

/// The entry of a folder that has one of these names, in any letter case.
inline std::optional<Path> find_entry(const Path& folder, Words names) {
  std::optional<Path> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!is_one_of(entry.path().filename().string(), names)) continue;
    if (found) throw Error("both {} and {} are there: keep one", found->string(), entry.path().string());
    found = entry.path();
  }
  return found;
}

inline bool has_video_extension(const Path& path) {
  return is_one_of(
      path.extension().string(),
      {".3gp", ".asf", ".avi", ".dv",  ".flv", ".gif", ".m2ts", ".m4v", ".mkv",  ".mov",   ".mp4",  ".mpeg",
       ".mpg", ".mts", ".mxf", ".ogv", ".ts",  ".vob", ".webm", ".wmv", ".y4m",  ".h264",  ".h265", ".hevc",
       ".264", ".265", ".qt",  ".f4v", ".m2v", ".m1v", ".m2t",  ".3g2", ".divx", ".mjpeg", ".mjpg"});
}

/// Includes formats that may prove unreadable, so that such frames are refused by name and never overlooked.
inline bool has_image_extension(const Path& path) {
  return is_one_of(path.extension().string(),
                   {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp",  ".dib",  ".webp", ".tif", ".tiff", ".ppm",
                    ".pgm", ".pbm",  ".pnm", ".pam",  ".pfm", ".tga",  ".jp2",  ".j2k",  ".jls", ".jxl",  ".qoi",
                    ".dpx", ".exr",  ".pcx", ".sgi",  ".ras", ".avif", ".heic", ".heif", ".dng", ".dcm"});
}

/// An image with a number in its name.
inline bool is_frame(const std::filesystem::directory_entry& entry) {
  const std::string stem = entry.path().stem().string();
  return has_image_extension(entry.path()) && std::any_of(stem.begin(), stem.end(), is_digit);
}

}  // namespace lockstep::detail
