// A scratch working directory, and a picture that shows its own orientation, colours and frame number.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "lockstep/media/video_source.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {

namespace fs = std::filesystem;

/// A new working directory that lasts as long as this does.
class ScratchDirectory {
 public:
  ScratchDirectory() { fs::current_path(folder_.path()); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
  }

 private:
  fs::path before_ = fs::current_path();
  ScratchFolder folder_;
};

inline void write_file(const fs::path& path, std::string_view bytes) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

/// As `cp --preserve` does. It first lets the file system's coarse clock move on, as it would have in a real run.
inline void overwrite_keeping_time(const fs::path& path, std::string_view bytes) {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const auto time = fs::last_write_time(path);
  write_file(path, bytes);
  fs::last_write_time(path, time);
}

/// Checks that `work` throws an Error whose message has all of `parts`.
void check_refused(auto work, std::initializer_list<std::string_view> parts) {
  std::string message = "no error";
  try {
    work();
  } catch (const Error& error) {
    message = error.what();
  }
  for (const std::string_view part : parts) {
    CHECK_MESSAGE(message.find(part) != std::string::npos, fmt::format("\"{}\" is not in: {}", part, message));
  }
}

using Colour = std::array<int, 3>;

/// The quarters of a test card, in reading order. The last is a grey that tells the frames of a video apart.
inline std::array<Colour, 4> card_colours(Index frame) {
  const int grey = 12 + 8 * static_cast<int>(frame);
  return {{{210, 40, 40}, {40, 200, 60}, {50, 70, 190}, {grey, grey, grey}}};
}

inline Picture card(Index frame, PictureSize size = {64, 48}) {
  Picture picture{size};
  const auto colours = card_colours(frame);
  auto out = picture.rgb.begin();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const Colour& colour = colours[(2 * y < size.height ? 0U : 2U) + (2 * x < size.width ? 0U : 1U)];
      for (const int value : colour) *out++ = static_cast<std::uint8_t>(value);
    }
  }
  return picture;
}

/// The largest difference from the colours of the quarters, at the picture's four corners.
inline int corner_error(PictureView picture, const std::array<Colour, 4>& colours) {
  int error = 0;
  for (std::size_t corner = 0; corner < 4; ++corner) {
    const std::uint8_t* pixel = picture.row(corner < 2 ? 0 : picture.size.height - 1);
    if (corner % 2 == 1) pixel += picture.size.row_bytes() - 3;
    for (const int value : colours[corner]) error = std::max(error, std::abs(*pixel++ - value));
  }
  return error;
}

inline std::vector<Index> numbers_below(Index count) {
  std::vector<Index> numbers(detail::to_size(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

inline std::vector<Picture> read_pictures(const VideoSource& video, const std::vector<Index>& frames,
                                          PictureSize size) {
  std::vector<Picture> pictures;
  video.read(frames, size, [&](Index, PictureView view) { view.copy_to(pictures.emplace_back(Picture{size}).row(0)); });
  return pictures;
}

}  // namespace lockstep::test
