// How a run on clips records its classes and preprocessing, which is all that `Predictor` needs to repeat them.
#pragma once

#include "lockstep/io/normalisation_settings.hpp"
#include "lockstep/media/video_options.hpp"

namespace lockstep {

/// `read(read_run(folder).settings)` gives back what `stored` gave the run.
struct ClipSettings {
  std::vector<std::string> class_names;
  VideoOptions options;  ///< only sampling, resizing, augmentation and normalisation are stored
  Index frames = 0;
  PictureSize size;  ///< of the network's input

  Settings stored() const {
    const auto real = [](auto number) { return static_cast<double>(number); };
    Settings settings{{"classes", class_names},
                      {"frames", real(frames)},
                      {"width", real(size.width)},
                      {"height", real(size.height)},
                      {"fps", options.fps},
                      {"stride", real(options.stride)},
                      {"folder_fps", options.folder_fps},
                      {"short_side", real(options.short_side)},
                      {"stretch_width", real(options.stretch_to.width)},
                      {"stretch_height", real(options.stretch_to.height)},
                      {"random_crop", real(options.crop == Crop::random)},
                      {"flip", real(options.flip)}};
    settings.merge(detail::settings_of(options.normalisation));
    return settings;
  }

  static ClipSettings read(const Settings& from) {
    ClipSettings clip{from.texts("classes"),
                      {},
                      from.integer("frames"),
                      PictureSize::checked(from.integer("width"), from.integer("height"))};
    if (clip.frames < 1 || clip.frames > limits::frames) throw Error("a clip cannot have {} frames", clip.frames);
    VideoOptions& options = clip.options;
    options.fps = from.number("fps");
    options.stride = from.integer("stride");
    options.folder_fps = from.number("folder_fps");
    options.short_side = from.integer("short_side");
    options.stretch_to = {from.integer("stretch_width"), from.integer("stretch_height")};
    options.crop = from.integer("random_crop") != 0 ? Crop::random : Crop::centre;
    options.flip = from.integer("flip") != 0;
    options.normalisation = detail::read_normalisation(from);
    options.check();
    return clip;
  }
};

}  // namespace lockstep
