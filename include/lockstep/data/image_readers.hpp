// What reads image files, and the data sets that are made of them.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/data/images.hpp"
#include "lockstep/data/videos.hpp"

namespace lockstep {

/// Whether a file is a JPEG or a PNG, whatever its name. Motion JPEG and animated PNG are videos, and do not count.
LOCKSTEP_COMPILED bool is_image_file(const std::filesystem::path& path);

/// Applies EXIF orientation, converts grey and CMYK, and drops transparency.
LOCKSTEP_COMPILED Picture read_image(const std::filesystem::path& path);

/// A class number for each pixel.
struct Mask {
  PictureSize size;
  std::vector<std::uint16_t> classes;  ///< [height][width]
};

/// The class that each RGB colour stands for.
using ColourTable = std::map<Rgb, std::uint16_t>;

/// A palette index or a grey level of any depth is the class number. An RGB file needs `colours`.
LOCKSTEP_COMPILED Mask read_mask(const std::filesystem::path& path, const ColourTable& colours = {});

namespace detail {
/// Decodes the bytes of a file that is neither JPEG nor PNG, or throws.
using ImageDecoder = Picture (*)(const std::filesystem::path& path, std::string_view bytes);

LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_frames(const std::filesystem::path& folder,
                                                                 const VideoOptions& options,
                                                                 ImageDecoder other_formats);
}  // namespace detail

/// Takes JPEG and PNG frames; `open_video` also takes those that FFmpeg decodes.
/// Frames are ordered by their numbers, shown at `options.folder_fps`, and take the size of the first.
LOCKSTEP_COMPILED std::shared_ptr<const VideoSource> open_frame_folder(const std::filesystem::path& folder,
                                                                       const VideoOptions& options = {});

/// Opens a data set in any of the layouts of docs/data.md, in which every video is a folder of numbered frames.
LOCKSTEP_COMPILED Videos open_frame_folders(const std::filesystem::path& path, const VideoOptions& options = {});

/// Opens the `IMAGE MASK` lists of docs/images.md, and checks every mask. Pixels whose value is `ignored` have no
/// class. Nor do those of 255, unless there are that many classes, or all masks are black and white.
LOCKSTEP_COMPILED Images open_masked_images(const std::filesystem::path& path, const ImageOptions& options = {},
                                            std::optional<int> ignored = {});

/// CIFAR-100 has 100 fine classes, in 20 coarse ones.
enum class CifarLabels { fine, coarse };

/// Reads `data_batch_N.bin` and `test_batch.bin`, or CIFAR-100's `train.bin` and `test.bin`, into memory. They lie in
/// `path`, or in the folder that their archive makes there. A `short_side` of 0 counts as 32, their own.
LOCKSTEP_COMPILED Images open_cifar(const std::filesystem::path& path, ImageOptions options = {},
                                    CifarLabels labels = CifarLabels::fine);

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/data/image_readers-inl.hpp"
#endif
