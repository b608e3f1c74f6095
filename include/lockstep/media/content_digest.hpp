// Tells videos apart by their contents, without reading all of them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lockstep/core/digest.hpp"
#include "lockstep/io/file_names.hpp"
#include "lockstep/media/file.hpp"

namespace lockstep::detail {

/// Covers the file's size and up to 64 KiB of it, in blocks spread from its first byte to its last.
inline std::string content_digest(const LocalFile& file) {
  constexpr Index most_blocks = 16;
  const auto read = [&](Index offset, Index count) { return file.peek(offset, count); };
  return Digest().add_samples(file.size(), most_blocks, read).hex();
}

/// The same for every copy of a file or a frame folder, whatever its name and place. For a folder it covers the size
/// of every frame and the contents of a few. Contents that differ only between the samples have the same digest.
inline std::string content_digest(const std::filesystem::path& path) {
  return naming(path, [&] {
    if (!std::filesystem::is_directory(path)) return content_digest(LocalFile(path));
    constexpr Index most_frames = 8;
    std::vector<std::filesystem::directory_entry> frames = visible_entries(path);
    std::erase_if(frames, [](const auto& entry) { return !is_frame(entry); });
    Digest digest;
    for (const auto& frame : frames) digest.add(static_cast<Index>(frame.file_size()));
    const Index samples = std::min(most_frames, std::ssize(frames));
    for (Index i = 0; i < samples; ++i) {
      digest.add(content_digest(frames[to_size(spread(i, samples, std::ssize(frames) - 1))].path()));
    }
    return digest.hex();
  });
}

}  // namespace lockstep::detail
