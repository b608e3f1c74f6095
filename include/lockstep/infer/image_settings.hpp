// How a run on images records its classes and preprocessing, which is all that is needed to repeat them.
#pragma once

#include "lockstep/data/images.hpp"
#include "lockstep/infer/clip_settings.hpp"

namespace lockstep {

/// `read(read_run(folder).settings)` gives back what `stored` gave the run.
struct ImageSettings {
  std::vector<std::string> class_names;
  Palette palette;
  ImageOptions options;
  PictureSize size;  ///< of the network's input

  /// An image is recorded as a clip of one frame, with its lighting and the palette.
  Settings stored() const {
    const VideoOptions clip{.short_side = options.short_side,
                            .crop = options.crop,
                            .flip = options.flip,
                            .normalisation = options.normalisation};
    Settings settings = ClipSettings{class_names, clip, 1, size}.stored();
    std::vector<double> levels;
    for (const Rgb& colour : palette) levels.insert(levels.end(), colour.begin(), colour.end());
    settings.insert({{"brightness", options.brightness}, {"contrast", options.contrast}});
    if (!palette.empty()) settings["palette"] = levels;
    return settings;
  }

  static ImageSettings read(const Settings& from) {
    const auto [names, clip, frames, size] = ClipSettings::read(from);
    ImageSettings image{names,
                        {},
                        {.short_side = clip.short_side,
                         .crop = clip.crop,
                         .flip = clip.flip,
                         .brightness = from.number("brightness"),
                         .contrast = from.number("contrast"),
                         .normalisation = clip.normalisation},
                        size};
    if (!from.contains("palette")) return image;
    for (std::size_t i = 0; const double level : from.numbers("palette")) {
      if (!(level >= 0 && level <= 255)) throw Error("the setting 'palette' must hold 0 to 255, not {}", level);
      if (i % 3 == 0) image.palette.emplace_back();
      image.palette.back()[i++ % 3] = static_cast<std::uint8_t>(level);
    }
    return image;
  }
};

}  // namespace lockstep
