// Finds the files and frame folders that have equal contents.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "lockstep/data/on_all_cores.hpp"
#include "lockstep/media/content_digest.hpp"

namespace lockstep::detail {

/// Compares every byte of two files, or of the frames of two folders. False if either cannot be read.
inline bool have_equal_contents(const Path& first, const Path& second) try {
  if (std::filesystem::is_directory(first)) {
    const auto frames_of = [](const Path& folder) {
      auto entries = naming(folder, [&] { return visible_entries(folder); });
      std::erase_if(entries, [](const auto& entry) { return !is_frame(entry); });
      return entries;
    };
    return std::ranges::equal(frames_of(first), frames_of(second), have_equal_contents);
  }
  constexpr Index block = Index{1} << 20;
  const LocalFile one(first), other(second);
  if (one.size() != other.size()) return false;
  for (Index offset = 0; offset < one.size(); offset += block) {
    const Index count = std::min(block, one.size() - offset);
    if (one.peek(offset, count) != other.peek(offset, count)) return false;
  }
  return true;
} catch (const Error&) {
  return false;
}

/// The digest of each path that may have a copy, which a file of a size of its own has not. Empty for the others.
inline std::vector<std::string> digests_of_possible_copies(const std::vector<Path>& paths) {
  std::vector<std::uintmax_t> sizes;
  std::map<std::uintmax_t, Index> counts;
  for (const Path& path : paths) {
    std::error_code is_folder;  // all folders get the same size
    ++counts[sizes.emplace_back(std::filesystem::file_size(path, is_folder))];
  }
  std::vector<std::string> digests(paths.size());
  on_all_cores(paths.size(), [&](std::size_t i) {
    try {
      if (sizes[i] > 0 && counts.at(sizes[i]) > 1) digests[i] = content_digest(paths[i]);
    } catch (const Error&) {
      digests[i].clear();  // opening it will report the cause
    }
  });
  return digests;
}

/// Each result holds the positions of two or more paths with equal contents, in rising order.
inline std::vector<std::vector<std::size_t>> find_copies(const std::vector<Path>& paths) {
  const std::vector<std::string> digests = digests_of_possible_copies(paths);
  std::vector<std::vector<std::size_t>> copies;
  std::map<std::string, std::vector<std::size_t>> by_digest;  // positions in `copies`
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (digests[i].empty()) continue;
    // A digest only samples the contents, so equal ones must be confirmed.
    std::vector<std::size_t>& candidates = by_digest[digests[i]];
    const auto equal = std::ranges::find_if(
        candidates, [&](std::size_t candidate) { return have_equal_contents(paths[copies[candidate][0]], paths[i]); });
    if (equal != candidates.end()) {
      copies[*equal].push_back(i);
    } else {
      candidates.push_back(copies.size());
      copies.push_back({i});
    }
  }
  std::erase_if(copies, [](const auto& equals) { return equals.size() < 2; });
  return copies;
}

}  // namespace lockstep::detail
