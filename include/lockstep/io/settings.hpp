// Named plain values: what a run stores about its data, and what its JSON files are made of.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "lockstep/core/error.hpp"

namespace lockstep {

/// `settings["fps"] = 12.5;` and later `settings.number("fps")`. The readers throw for a missing or different kind.
struct Settings
    : std::map<std::string, std::variant<double, std::string, std::vector<double>, std::vector<std::string>>> {
  using map::map;

  double number(const std::string& name) const { return get<double>(name, "number"); }
  const std::string& text(const std::string& name) const { return get<std::string>(name, "text"); }
  const std::vector<double>& numbers(const std::string& name) const {
    static const std::vector<double> none;  // in a file, an empty list has no kind
    if (contains(name) && at(name) == mapped_type(std::vector<std::string>{})) return none;
    return get<std::vector<double>>(name, "list of numbers");
  }
  const std::vector<std::string>& texts(const std::string& name) const {
    return get<std::vector<std::string>>(name, "list of texts");
  }

  /// A number that must be whole, and fit an `int`.
  int integer(const std::string& name) const {
    const double value = number(name);
    if (value > -2e9 && value < 2e9 && value == static_cast<int>(value)) return static_cast<int>(value);
    throw Error("the setting '{}' must be a whole number, not {}", name, value);
  }

 private:
  template <class T>
  const T& get(const std::string& name, const char* kind) const {
    const auto found = find(name);
    if (found == end() || !std::holds_alternative<T>(found->second)) {
      throw Error("the settings have no {} named '{}'", kind, name);
    }
    return std::get<T>(found->second);
  }
};

}  // namespace lockstep
