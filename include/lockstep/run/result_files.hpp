// Makes room for a run's model and scores without ever overwriting a file.
#pragma once

#include "lockstep/io/json.hpp"
#include "lockstep/io/safetensors.hpp"
#include "lockstep/run/run_folder.hpp"

namespace lockstep::detail {

/// Whether the file is a JSON object with this key.
inline bool json_file_has(const std::filesystem::path& path, const char* key) try {
  return read_json(path, [&](const Json& json) { return json.contains(key); });
} catch (const Error&) {
  return false;
}

/// Refuses a folder in which someone else's file has a name that the run needs.
inline void refuse_foreign_files(const RunFolder& folder) {
  std::string first_line;
  std::getline(std::ifstream(folder.confusion_text), first_line);
  const bool has_trained = folder.holds_weights();
  const bool own_confusion = has_trained && first_line.starts_with("class precision recall");
  const auto check = [&](const std::filesystem::path& file, auto is_own) {
    if (!RunFolder::holds(file) || is_own()) return;
    folder.refuse(fmt::format("holds a {} that this run did not write", file.filename().string()));
  };
  check(folder.description, [&] { return json_file_has(folder.description, "lockstep_run") || has_trained; });
  check(folder.samples, [&] { return has_trained || json_file_has(folder.samples, "lockstep_samples"); });
  check(folder.metrics, [&] { return has_trained && json_file_has(folder.metrics, "held_out_samples"); });
  check(folder.confusion_text, [&] { return own_confusion; });
  check(folder.confusion_picture, [&] { return own_confusion; });
}

inline bool has_whole_model(const RunFolder& folder) try {
  const safetensors::Reader model(folder.model);
  return true;
} catch (const Error&) {
  return false;
}

/// Moves the model and the scores to a new folder `earlier/N`, which it returns. Empty if there were none.
/// The model goes last, and after a copy of its run.json, so both folders make sense whenever this is killed.
inline std::filesystem::path set_results_aside(const RunFolder& folder) {
  std::vector files{folder.metrics, folder.confusion_picture, folder.confusion_text, folder.model};
  std::erase_if(files, [](const auto& file) { return !RunFolder::holds(file); });
  if (files.empty()) return {};
  std::filesystem::path earlier;
  for (int n = 1; earlier.empty() || RunFolder::holds(earlier); ++n)
    earlier = folder.path / "earlier" / std::to_string(n);
  RunFolder::make(earlier);
  write_atomically(earlier / "run.json", [&](std::ostream& out) { out << std::ifstream(folder.description).rdbuf(); });
  for (const std::filesystem::path& file : files) {
    if (::rename(file.c_str(), (earlier / file.filename()).c_str()) == 0) continue;
    throw Error("cannot move {} to {}: {}", file.string(), earlier.string(), std::generic_category().message(errno));
  }
  for (const auto& each : {earlier, earlier.parent_path(), folder.path}) sync_to_disk(each);
  return earlier;
}

}  // namespace lockstep::detail
