// Keeps a network's normalisation in the metadata of its weights file, which PyTorch ignores.
#pragma once

#include "lockstep/io/json.hpp"
#include "lockstep/io/normalisation_settings.hpp"
#include "lockstep/io/safetensors.hpp"

namespace lockstep::detail {

inline safetensors::Metadata metadata_of(const std::optional<Normalisation>& normalisation) {
  if (!normalisation) return {};
  return {{"lockstep_normalisation", json_text(json_of(settings_of(*normalisation)))}};
}

/// What the file itself says.
inline std::optional<Normalisation> normalisation_in(const safetensors::Reader& file) {
  const auto found = file.metadata().find("lockstep_normalisation");
  if (found == file.metadata().end()) return std::nullopt;
  try {
    return read_normalisation(settings_of(Json::parse(found->second)));
  } catch (const std::exception& error) {
    throw Error("{} has a damaged normalisation: {}", file.name(), error.what());
  }
}

/// The run.json of the run whose model or checkpoint this is, going by its name and place. Otherwise an empty path.
inline std::filesystem::path run_file_of(const safetensors::Reader& file) {
  std::error_code ignored;
  for (const auto& path : {std::filesystem::absolute(file.name()), std::filesystem::canonical(file.name(), ignored)}) {
    const std::filesystem::path folder = path.parent_path();
    const bool is_checkpoint = file.metadata().contains("run.seconds") && folder.filename() == "checkpoints";
    if (!is_checkpoint && path.filename() != "model.safetensors") continue;
    std::filesystem::path run = (is_checkpoint ? folder.parent_path() : folder) / "run.json";
    if (exists(run, ignored)) return run;
  }
  return {};
}

/// The file's own normalisation. Runs of format 1 stored theirs in run.json alone, so that is the second place to look.
inline std::optional<Normalisation> stored_normalisation(const safetensors::Reader& file) {
  if (const auto own = normalisation_in(file)) return own;
  const std::filesystem::path run_file = run_file_of(file);
  if (run_file.empty()) return std::nullopt;
  const Settings settings = read_json(run_file, [](const Json& run) {
    return run.contains("lockstep_run") ? settings_of(run.at("data")) : Settings{};
  });
  try {
    return find_normalisation(settings);
  } catch (const Error& error) {
    throw Error("{} is damaged: {}", run_file.string(), error.what());
  }
}

}  // namespace lockstep::detail
