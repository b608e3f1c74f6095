// A `Normalisation` as named settings, which is how runs and weights files store it.
#pragma once

#include <optional>

#include "lockstep/core/normalisation.hpp"
#include "lockstep/io/settings.hpp"

namespace lockstep::detail {

inline Settings settings_of(const Normalisation& pixels) {
  return {{"mean", std::vector<double>(pixels.mean.begin(), pixels.mean.end())},
          {"deviation", std::vector<double>(pixels.deviation.begin(), pixels.deviation.end())},
          {"standardise_frames", pixels.per_frame ? 1.0 : 0.0}};
}

/// Throws if one of its settings is missing or makes no sense.
inline Normalisation read_normalisation(const Settings& from) {
  const auto colours = [&](const char* name) {
    const std::vector<double>& values = from.numbers(name);
    if (values.size() != 3) throw Error("the setting '{}' must have 3 numbers, not {}", name, values.size());
    return std::array{static_cast<float>(values[0]), static_cast<float>(values[1]), static_cast<float>(values[2])};
  };
  const Normalisation result{colours("mean"), colours("deviation"), from.integer("standardise_frames") != 0};
  result.check();
  return result;
}

/// Nothing if these are the settings of a task that states no normalisation.
inline std::optional<Normalisation> find_normalisation(const Settings& in) {
  if (!in.contains("standardise_frames")) return std::nullopt;
  return read_normalisation(in);
}

}  // namespace lockstep::detail
