// Finds the normalisation that was published beside a weights file, since its keys cannot tell it.
#pragma once

#include "lockstep/weights/stored_normalisation.hpp"
#include "lockstep/weights/weight_files.hpp"

namespace lockstep::detail {

/// A repository on the hub holds one model, as `model.safetensors`. The settings beside a file of another name may be
/// those of another model, so they are not read.
inline std::optional<PublishedNormalisation> normalisation_beside(const std::filesystem::path& weights) {
  struct Place {
    const char *file, *mean, *deviation;  // the last two are JSON pointers
  };
  constexpr std::array places{Place{"preprocessor_config.json", "/image_mean", "/image_std"},  // transformers
                              Place{"video_preprocessor_config.json", "/image_mean", "/image_std"},
                              Place{"config.json", "/pretrained_cfg/mean", "/pretrained_cfg/std"}};  // timm
  if (weights.filename() != "model.safetensors") return std::nullopt;
  for (const Place& place : places) {
    const std::filesystem::path path = weights.parent_path() / place.file;
    if (std::error_code ignored; !exists(path, ignored)) continue;
    const auto found = read_json(path, [&](const Json& json) -> std::optional<Normalisation> {
      if (!json.value("do_normalize", true)) return Normalisation{{0, 0, 0}, {1, 1, 1}};
      const Json::json_pointer mean(place.mean), deviation(place.deviation);
      if (!json.contains(mean)) return std::nullopt;
      return Normalisation{json.at(mean).get<std::array<float, 3>>(), json.at(deviation).get<std::array<float, 3>>()};
    });
    if (!found) continue;
    try {
      found->check();
    } catch (const Error& error) {
      throw Error("{}: {}", path.string(), error.what());
    }
    return PublishedNormalisation{*found, path};
  }
  return std::nullopt;
}

}  // namespace lockstep::detail
