// Makes video files from test cards with the ffmpeg program, and checks what is read from them.
#pragma once

#include "data/fixtures.hpp"
#include "lockstep/video.hpp"

namespace lockstep::test {

inline constexpr Index length = 30;
inline const std::string h264 = "-c:v libx264 -qp 4 -pix_fmt yuv420p -g 8 -bf 3 -b_strategy 0 -sc_threshold 0 ";
inline const std::string hevc =
    "-c:v libx265 -x265-params log-level=none:pools=none:qp=4:keyint=8:b-adapt=0:scenecut=0";
inline const std::string mpeg4 = "-c:v mpeg4 -q:v 1 -qmin 1 -g 8 ";

/// A working directory with the raw cards in it.
struct Studio : ScratchDirectory {
  Studio() {
    av_log_set_level(AV_LOG_FATAL);
    std::string cards;
    for (Index i = 0; i < length; ++i) {
      const Picture picture = card(i);
      cards.append(picture.rgb.begin(), picture.rgb.end());
    }
    write_file("cards.rgb", cards);
  }

  static void ffmpeg(const std::string& arguments) {
    const std::string command = "ffmpeg -nostdin -y -v error " + arguments;
    REQUIRE_MESSAGE(std::system(command.c_str()) == 0, command);
  }

  /// Encodes the cards, at 25 a second.
  static std::string encode(const std::string& file, const std::string& options) {
    ffmpeg(fmt::format("-f rawvideo -pix_fmt rgb24 -s 64x48 -i cards.rgb -sws_flags area+accurate_rnd -threads 1 {} {}",
                       options, file));
    return file;
  }
};

/// Checks the cards `first` and up, read from start to end, and that seeking and skipping give the same bytes.
inline void check_cards(const std::string& file, Index count = length, Index first = 0, PictureSize size = {64, 48}) {
  CAPTURE(file);
  const auto video = open_video(file);
  REQUIRE(video->info().timeline.frames() == count);
  REQUIRE(video->info().size == size);
  const auto all = read_pictures(*video, numbers_below(count), size);
  for (Index frame = 0; frame < count; ++frame) {
    CAPTURE(frame);
    REQUIRE(corner_error(all[detail::to_size(frame)].view(), card_colours(first + frame)) <= 3);
    std::vector<Index> some;
    for (Index next = frame; next < count; next += 3 + 9 * std::ssize(some)) some.push_back(next);
    for (std::size_t i = 0; const Picture& picture : read_pictures(*video, some, size)) {
      REQUIRE((picture.rgb == all[detail::to_size(some[i++])].rgb));
    }
  }
  CHECK(open_video(file, {.verify = true})->info().timeline.frames() == count);
}

inline double seconds_of(const std::string& file) { return open_video(file)->info().timeline.seconds(); }

}  // namespace lockstep::test
