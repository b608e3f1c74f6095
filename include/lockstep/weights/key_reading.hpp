// The ways in which a file's keys can be read as a network's: without a prefix, and as another package's.
#pragma once

#include <algorithm>
#include <set>

#include "lockstep/graph/path.hpp"
#include "lockstep/io/safetensors.hpp"
#include "lockstep/weights/key_conversions.hpp"
#include "lockstep/weights/load_options.hpp"

namespace lockstep::detail {

/// What follows `outer` in a name that lies under it.
inline std::string_view below(std::string_view name, std::string_view outer) {
  return name.substr(outer.empty() ? 0 : std::min(name.size(), outer.size() + 1));
}

inline std::string joined(std::string_view outer, std::string_view rest) {
  return fmt::format("{}{}{}", outer, outer.empty() || rest.empty() ? "" : ".", rest);
}

inline std::string_view first_part(std::string_view name) { return name.substr(0, name.find('.')); }

/// By default, keys are read as they are.
struct KeyReading {
  /// Each key loses as much of this as it starts with. So `model.vit` also turns `model.classifier` into `classifier`.
  std::string prefix{};
  const KeyConversion* conversion = nullptr;

  /// The tensor's name in the network. A `Rename` may name it as the file does, without the prefix, or as converted.
  ConvertedKey name_of(std::string_view key, std::span<const LoadOptions::Rename> renames) const {
    const std::string_view bare = without_prefix(key);
    ConvertedKey whole = convert(bare);
    for (const auto& [from, to] : renames) {
      ConvertedKey rest;
      if (graph::lies_under(key, from)) {
        rest = convert(std::min(below(key, from), bare, [](auto a, auto b) { return a.size() < b.size(); }));
      } else if (graph::lies_under(bare, from)) {
        rest = convert(below(bare, from));
      } else if (graph::lies_under(whole.name, from)) {
        rest = ConvertedKey{std::string(below(whole.name, from)), whole.third};
      } else {
        continue;
      }
      return {joined(to, rest.name), rest.third};
    }
    return whole;
  }

  /// Such as `without the prefix 'vit', as keys of transformers`. Empty for keys as they are.
  std::string description() const {
    const std::string dropped = prefix.empty() ? "" : fmt::format("without the prefix '{}'", prefix);
    return conversion ? fmt::format("{}{}as keys of {}", dropped, dropped.empty() ? "" : ", ", conversion->package)
                      : dropped;
  }

 private:
  std::string_view without_prefix(std::string_view key) const {
    for (std::string_view left = prefix; !left.empty() && first_part(left) == first_part(key);) {
      key = below(key, first_part(left));
      left = below(left, first_part(left));
    }
    return key;
  }

  ConvertedKey convert(std::string_view key) const {
    return conversion ? convert_key(key, conversion->rules) : ConvertedKey{std::string(key)};
  }
};

/// What PyTorch's wrappers, training scripts and transformers put before a backbone's keys, often with a head beside
/// it.
inline constexpr auto wrapper_names = std::to_array<std::string_view>(
    {"module", "_orig_mod", "model", "net", "backbone", "base_model", "trunk", "vit", "dinov2", "resnet"});

/// Adds `outer` and the prefixes that go on from it. A part belongs to a prefix if it is a wrapper's name, or if all
/// the file's keys share it and it is not a layer's number.
inline void add_prefixes(const safetensors::Reader& file, const std::string& outer, std::vector<std::string>& found) {
  constexpr std::size_t most_prefixes = 32;  // bounds the work on a strange file
  if (found.size() == most_prefixes) return;
  found.push_back(outer);
  std::map<std::string_view, std::size_t> counts;
  for (const auto& [key, entry] : file.entries()) {
    if (!graph::lies_under(key, outer)) continue;
    const std::string_view rest = below(key, outer), part = first_part(rest);
    if (part.size() < rest.size()) ++counts[part];
  }
  for (const auto& [part, count] : counts) {
    const bool is_shared = count == file.entries().size() && part.find_first_not_of("0123456789") != std::string::npos;
    if (is_shared || std::ranges::count(wrapper_names, part) > 0) add_prefixes(file, joined(outer, part), found);
  }
}

/// All the readings that are worth trying on a network with these variables. The first takes the keys as they are.
inline std::vector<KeyReading> readings_of(const safetensors::Reader& file, const LoadOptions& options,
                                           const std::set<std::string_view>& variables) {
  const auto any_key = [&](auto holds) {
    return std::ranges::any_of(file.entries(), [&](const auto& entry) { return holds(entry.first); });
  };
  std::vector<std::string> prefixes;
  add_prefixes(file, "", prefixes);
  std::vector<KeyReading> readings;
  for (const std::string& prefix : prefixes) {
    // A tensor that has its place in the network already shows that the prefix is a layer's name, not a wrapper's.
    const auto has_its_place = [&](const std::string& key) {
      return graph::lies_under(key, prefix) && variables.contains(KeyReading{}.name_of(key, options.rename).name);
    };
    if (!prefix.empty() && any_key(has_its_place)) continue;
    readings.push_back({prefix});
    for (const KeyConversion& conversion : key_conversions) {
      if (any_key([&](const std::string& key) { return ends_with_parts(key, conversion.sign); }))
        readings.push_back({prefix, &conversion});
    }
  }
  return readings;
}

}  // namespace lockstep::detail
