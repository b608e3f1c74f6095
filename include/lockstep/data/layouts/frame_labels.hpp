// A class for each frame of a video, from a file beside it.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "lockstep/data/layouts/text_file.hpp"

namespace lockstep::detail {

/// `VIDEO.labels` has a line for each frame: a class's name, or `-` for none. Empty if there is no such file.
inline std::vector<int> read_frame_labels(const Path& video, Index frames, const std::vector<std::string>& names) {
  const Path path = video.string() + ".labels";
  if (std::error_code unseen; !std::filesystem::exists(path, unseen)) return {};
  const TextFile file(path);
  if (std::ssize(file.lines()) != frames) {
    throw Error("{}: it has {} lines, but its video has {} frames", path.string(), file.lines().size(), frames);
  }
  std::vector<int> labels;
  for (const TextLine& line : file.lines()) {
    const std::string name = normalised(trimmed(line.text));
    const auto found = std::ranges::find(names, name);
    if (found == names.end() && name != "-") throw file.error(line, "the data set has no class \"{}\"", name);
    labels.push_back(found == names.end() ? unlabelled : static_cast<int>(found - names.begin()));
  }
  return labels;
}

}  // namespace lockstep::detail
