// A video file as a source of frames.
#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "lockstep/media/content_digest.hpp"
#include "lockstep/media/ffmpeg/converter.hpp"
#include "lockstep/media/ffmpeg/indexer.hpp"
#include "lockstep/media/ffmpeg/packet_reader.hpp"
#include "lockstep/media/video_source.hpp"

namespace lockstep::detail::ffmpeg {

/// Keeps the file's index, but holds the file open only while it reads.
class VideoFile : public VideoSource {
 public:
  static std::shared_ptr<const VideoSource> open(const std::filesystem::path& path, const VideoOptions& options) {
    const LocalFile file(path);
    const std::filesystem::path full_path = std::filesystem::canonical(path);
    VideoIndex index = Indexer::index(full_path, file, options);
    VideoInfo info{path.string(), index.size, std::move(index.timeline), version_of(full_path.string(), file),
                   content_digest(file)};
    return std::make_shared<VideoFile>(std::move(info), full_path.string(), file.status(), std::move(index));
  }

  VideoFile(VideoInfo info, std::string path, std::uint64_t status, VideoIndex index)
      : VideoSource(std::move(info)), path_(std::move(path)), status_(status), index_(std::move(index)) {}

  void check_unchanged(std::span<const Index> /*frames*/) const override {
    naming(info().name, [&] {
      // The status also changes with the file's owner, mode or links, which do no harm.
      if (LocalFile::status_of(path_) == status_) return;
      if (version_of(path_, LocalFile(path_)) != info().version) refuse_changed_file();
    });
  }

 private:
  /// The digest tells a file from one of the same size that was written over it with its time preserved.
  static std::string version_of(const std::string& path, const LocalFile& file) {
    return fmt::format("{} {} {} {} {}", path, file.version(), content_digest(file), avcodec_version(),
                       swscale_version());
  }

  void decode(std::span<const Index> frames, PictureSize size, const FrameSink& sink) const override {
    check_unchanged(frames);
    naming(info().name, [&] {
      const LocalFile file(path_);
      Converter converter(size, index_.orientation);
      const auto take = [&](const AVFrame& frame) { sink(frame.pts, converter.convert(frame)); };
      // Containers sometimes flag as a keyframe what is none. Then start further and further back.
      for (std::size_t back = 0; !frames.empty();) {
        const std::size_t entry = entry_for(frames.front()) - std::min(back, entry_for(frames.front()));
        const std::size_t done = decode_run(file, entry, first_run(frames), take);
        if (done == 0 && entry == 0) throw Error("it is damaged at or shortly before frame {}", frames.front());
        back = done == 0 ? 2 * back + 1 : 0;
        frames = frames.subspan(done);
      }
    });
    check_unchanged(frames);  // it may have been written to meanwhile
  }

  std::size_t entry_for(Index frame) const {
    return to_size(std::ranges::upper_bound(index_.entries, frame, {}, &VideoIndex::Entry::frame) -
                   index_.entries.begin() - 1);
  }

  /// The leading frames that are best reached without a second seek.
  std::span<const Index> first_run(std::span<const Index> frames) const {
    const Index worth_a_seek = index_.is_direct ? 8 : 128;
    const auto is_far = [&](Index frame, Index next) {
      return index_.entries[entry_for(next)].frame - frame > worth_a_seek;
    };
    const auto last = std::adjacent_find(frames.begin(), frames.end(), is_far);
    return last == frames.end() ? frames : std::span(frames.begin(), last + 1);
  }

  /// Decodes from an entry until all of `frames` are out or something is amiss, and returns how many came out.
  std::size_t decode_run(const LocalFile& file, std::size_t entry, std::span<const Index> frames, auto take) const {
    const Index first = index_.entries[entry].frame;
    std::size_t done = 0;
    bool amiss = false;
    const auto receive = [&](const AVFrame& frame) {
      if (amiss || frame.pts < first) return;  // earlier frames may lack their references
      if (done == frames.size()) {
        // Shown after the wanted frames, but decoded before them, so they may rest on it.
        if (is_damaged(frame)) throw Error("it is damaged at frame {}", frame.pts);
        return;
      }
      amiss = is_damaged(frame) || frame.pts > frames[done] ||
              (entry > 0 && frame.pts == first && frame.pict_type != AV_PICTURE_TYPE_I);
      if (amiss || frame.pts != frames[done]) return;
      take(frame);
      ++done;
    };
    Decoder decoder(*index_.codec);
    PacketReader reader(path_, file, index_, entry);
    for (std::size_t unsent = frames.size(); !amiss && reader.position() < index_.packets.size();) {
      // The second field of the last frame may have a packet of its own, which shows no frame.
      if (unsent == 0 && (index_.can_skip || index_.packets[reader.position()].frame >= 0)) break;
      const AVPacket& packet = reader.next();
      const bool is_wanted = std::binary_search(frames.begin(), frames.end(), packet.pts);
      if (is_wanted) --unsent;
      decoder.skip_unreferenced(index_.can_skip && !is_wanted);
      if (!decoder.decode(&packet, receive) && packet.pts >= first) amiss = true;
    }
    decoder.decode(nullptr, receive);
    return done;
  }

  std::string path_;
  std::uint64_t status_;  // of the file when it was opened
  VideoIndex index_;
};

}  // namespace lockstep::detail::ffmpeg
