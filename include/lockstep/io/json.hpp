// JSON files, and settings as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "lockstep/io/atomic_file.hpp"
#include "lockstep/io/settings.hpp"

namespace lockstep::detail {

using Json = nlohmann::json;

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline void write_json(const std::filesystem::path& path, const Json& json) {
  write_atomically(path, [&](std::ostream& out) { out << json_text(json, 2) << '\n'; });
}

/// Gives `use` the file's JSON. What is missing or of the wrong kind there becomes an `Error` that names the file.
auto read_json(const std::filesystem::path& path, auto use) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw Error("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  try {
    return use(Json::parse(in, [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
      if (depth > 16) throw Error("{} is damaged: it nests too deeply", path.string());
      return true;
    }));
  } catch (const Json::exception& error) {
    throw Error("{} is damaged: {}", path.string(), error.what());
  } catch (const std::ios::failure& error) {
    throw Error("cannot read {}: {}", path.string(), error.code().message());
  }
}

inline Json json_of(const Settings& settings) {
  Json json = Json::object();
  for (const auto& setting : settings)
    std::visit([&](const auto& value) { json[setting.first] = value; }, setting.second);
  return json;
}

inline Settings settings_of(const Json& json) {
  Settings settings;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    if (value.is_number()) {
      settings[name] = value.get<double>();
    } else if (value.is_string()) {
      settings[name] = value.get<std::string>();
    } else if (!value.empty() && value.at(0).is_number()) {
      settings[name] = value.get<std::vector<double>>();
    } else {
      settings[name] = value.get<std::vector<std::string>>();
    }
  }
  return settings;
}

}  // namespace lockstep::detail
