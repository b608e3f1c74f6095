// Gives the classes of a listing their numbers, and refuses names that cannot be the classes.
#pragma once

#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lockstep/data/layouts/class_names.hpp"
#include "lockstep/data/layouts/listing.hpp"

namespace lockstep::detail {

/// The classes that the videos have, in natural order.
inline std::vector<std::string> classes_in_use(const Listing& listing) {
  std::set<std::pair<std::string, std::string>> keyed;
  for (const ListedVideo& video : listing.videos) keyed.emplace(natural_key(video.class_name), video.class_name);
  std::vector<std::string> names;
  names.reserve(keyed.size());
  for (const auto& [key, name] : keyed) names.push_back(name);
  return names;
}

/// A file of class names, one a line, names labels that are numbers from 0. Labels that are names must agree with it,
/// though a list that `is_selection` may have only some of them.
inline void apply_class_file(const Path& path, bool is_selection, Listing& listing) {
  const std::vector<std::string> names = read_class_names(path), in_use = classes_in_use(listing);
  listing.used_files.push_back(path);
  const auto is_number = [](const std::string& name) { return parse_number(name).has_value(); };
  const auto is_in_range = [&](const std::string& name) {
    const Index number = parse_number(name).value_or(-1);
    return number >= 0 && number < std::ssize(names);
  };
  if (std::ranges::all_of(in_use, is_in_range)) {
    for (ListedVideo& video : listing.videos)
      video.class_name = names[to_size(parse_number(video.class_name).value_or(0))];
    listing.class_names = names;
    return;
  }
  const std::set<std::string> named(names.begin(), names.end());
  const bool are_numbers = std::ranges::all_of(in_use, is_number);
  for (const ListedVideo& video : listing.videos) {
    if (named.contains(video.class_name) || (are_numbers && is_in_range(video.class_name))) continue;
    if (!are_numbers) throw Error("{} lacks the class \"{}\": mend it, or remove it", path.string(), video.class_name);
    throw Error("{}: label {} is out of range: {} names 0 to {}", video.path.string(), video.class_name,
                path.filename().string(), names.size() - 1);
  }
  if (!is_selection && named != std::set(in_use.begin(), in_use.end())) {
    throw Error("{} names {} classes, but the videos have {}: mend it, or remove it", path.string(), names.size(),
                in_use.size());
  }
}

/// Equal for the ways in which people type one class: `sit down`, `Sit_down` and `sit down.`, or `1` and `1.0`.
inline std::string spelling_key(const std::string& name) {
  if (const auto number = parse_number<double>(name)) return fmt::format("{}", *number);
  std::string key = case_folded(name);
  if (key.ends_with('.')) key.pop_back();
  std::ranges::replace(key, '_', ' ');
  return key;
}

/// Refuses what cannot be one class for each video: a class in two spellings, several classes, a measurement or a set.
inline void check_class_names(const std::vector<std::string>& names) {
  const std::set<std::string> all(names.begin(), names.end());
  std::map<std::string, std::string> spellings;
  for (const std::string& name : names) {
    const auto number = parse_number<double>(name);
    const auto [other, is_new] = spellings.emplace(spelling_key(name), name);
    if (!is_new) {
      throw Error("the classes \"{}\" and \"{}\" differ only in {}: spell them alike", other->second, name,
                  number ? "how the number is written" : "letter case or punctuation");
    }
    if (number && std::isfinite(*number) && *number != std::floor(*number)) {
      throw Error("the label {} is a measurement: give each video the name or the whole number of a class", name);
    }
    const bool is_numbers = name.find_first_not_of("0123456789 ") == std::string::npos;
    const auto parts = pieces(name, is_numbers ? " " : ";|,");
    const auto is_class = [&](const std::string& part) { return is_numbers || all.contains(trimmed(part)); };
    if (name.starts_with("['") || name.starts_with("[\"") ||
        (parts.size() > 1 && std::ranges::all_of(parts, is_class))) {
      throw Error("the label \"{}\" is a list of classes: give each video one class", name);
    }
  }
  if (std::ranges::all_of(names, [](const std::string& name) { return subset_named(name).has_value(); })) {
    throw Error("the labels name sets, such as \"{}\": give each video's class too, in a CSV manifest", names[0]);
  }
}

/// Classes are numbered as the layout says, or else in natural order. A list that was given by its own path
/// `is_selection`.
inline void number_classes(const Inventory& inventory, bool is_selection, Listing& listing) {
  for (const FoundFile& file : inventory.files) {
    const bool is_class_file = is_one_of(
        file.path.filename().string(), {"label.txt", "labels.txt", "classes.txt", "class_names.txt", "label_map.txt"});
    const bool is_list = std::ranges::find(listing.used_files, file.path) != listing.used_files.end();
    if (is_class_file && !is_list && file.depth() <= 1) apply_class_file(file.path, is_selection, listing);
  }
  if (listing.class_names.empty()) {
    listing.class_names = classes_in_use(listing);
    check_class_names(listing.class_names);
  }
  std::map<std::string, int> labels;
  for (const std::string& name : listing.class_names) labels.emplace(name, static_cast<int>(labels.size()));
  if (labels.size() != listing.class_names.size()) throw Error("a class is named twice");
  std::set<std::string> trained;
  for (const ListedVideo& video : listing.videos) {
    if (video.subset == Subset::train) trained.insert(video.class_name);
  }
  for (ListedVideo& video : listing.videos) {
    const char* fault = !labels.contains(video.class_name)    ? "is not among the data set's classes"
                        : !trained.contains(video.class_name) ? "has no training videos"
                                                              : nullptr;
    if (fault) throw Error("{}: its class \"{}\" {}", video.path.string(), video.class_name, fault);
    video.label = labels[video.class_name];
  }
}

}  // namespace lockstep::detail
