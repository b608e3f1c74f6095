// How a data set of videos is chosen, sampled and prepared.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>

#include "lockstep/core/normalisation.hpp"
#include "lockstep/media/picture.hpp"

namespace lockstep {

namespace detail {
void require_option(bool holds, const char* rule, auto value) {
  if (!holds) throw Error("data options: {}, not {}", rule, value);
}

inline void require_short_side(int short_side, PictureSize crop) {
  const int least = std::min(crop.width, crop.height);
  if (short_side == 0 || short_side >= least) return;
  throw Error("a short_side of {} is below the {}x{} crop, whose edges would always be black: give {} or more, or 0",
              short_side, crop.width, crop.height, least);
}
}  // namespace detail

/// Where a training clip is cut from its frames. Evaluation always takes the centre.
enum class Crop { random, centre };

/// The cache of resized frames, which is made along with its `Videos`. With no memory and no folder it is off.
struct CacheOptions {
  Index memory_bytes = Index{2} << 30;  ///< for each process
  std::filesystem::path folder{};       ///< keeps frames on disk too, for other ranks and later runs
  Index disk_bytes = Index{32} << 30;   ///< for all who share the folder
};

/// What `open_videos` takes. docs/data.md explains each.
struct VideoOptions {
  double fps = 12.5;   ///< frames taken from each second, whatever the file's own rate
  int short_side = 0;  ///< of a resized frame; with 0, frames just cover the clip's width and height
  int stride = 0;      ///< if above 0, take every stride-th frame in place of sampling by time
  int split = 1;       ///< which of UCF101's or HMDB51's official lists
  Index limit = 0;     ///< if above 0, keep at most so many videos of each set, spread over the classes
  Crop crop = Crop::random;
  bool flip = false;  ///< mirror half of the training clips, which is wrong if left and right tell classes apart
  Normalisation normalisation{};
  CacheOptions cache{};
  PictureSize stretch_to{};  ///< if set, resize to exactly this in place of keeping the aspect ratio

  double test_fraction = 0.2;      ///< held out of a data set that has neither test nor validation videos
  double validation_fraction = 0;  ///< held out of the training videos if there are no validation videos
  std::uint64_t split_seed = 0;    ///< moves the stretch of each class that those two hold out
  double folder_fps = 25;          ///< the rate of frame folders, unless their data set has an `fps.txt`
  bool skip_unreadable = false;    ///< leave out unreadable videos and count them, in place of stopping
  bool verify = false;             ///< decode every frame on opening, to find damage inside a file early

  /// Throws if a value makes no sense.
  void check() const {
    detail::require_option(stride > 0 || (fps > 0 && std::isfinite(fps)), "fps must be above 0", fps);
    detail::require_option(folder_fps > 0, "folder_fps must be above 0", folder_fps);
    detail::require_option(short_side >= 0, "short_side must be 0 or more", short_side);
    detail::require_option(stride >= 0, "stride must be 0 or more", stride);
    detail::require_option(split >= 1, "split must be 1 or more", split);
    detail::require_option(limit >= 0, "limit must be 0 or more", limit);
    for (const double fraction : {test_fraction, validation_fraction}) {
      detail::require_option(fraction >= 0 && fraction < 1, "a fraction must be at least 0 and below 1", fraction);
    }
    normalisation.check();
  }

  /// Also throws if frames would be resized to less than the crop that is cut from them.
  void check(PictureSize crop_size) const {
    check();
    if (stretch_to == PictureSize{}) return detail::require_short_side(short_side, crop_size);
    if (stretch_to.width >= crop_size.width && stretch_to.height >= crop_size.height) return;
    throw Error("a stretch_to of {}x{} is below the {}x{} crop, whose edges would always be black: make it larger",
                stretch_to.width, stretch_to.height, crop_size.width, crop_size.height);
  }
};

}  // namespace lockstep
