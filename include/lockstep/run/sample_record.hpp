// Compares a data set with the one that a run began on. Samples may become unreadable and readable again, which the
// record notes. Any other difference is named.
#pragma once

#include <set>

#include "lockstep/run/samples_file.hpp"

namespace lockstep::detail {

class SampleRecord {
 public:
  /// Every sample that the run has used, including those that are now left out.
  std::vector<Sample> samples;
  /// run.json's "skipped": the set, name, label and cause of each, its `from_step`, and an `until_step` if it is back.
  Json skip_log = Json::array();

  /// Takes over the data set as it is now. Returns the first difference that the run cannot accept, or nothing.
  std::string compare(const SampleList& list) {
    const SampleList now = as_stored(list);
    skipped_ = now.skipped;
    std::multiset<Key> unreadable, once_unreadable;
    for (const SampleList::Skipped& each : now.skipped) unreadable.insert(key_of(each.sample));
    for (const Json& entry : skip_log) once_unreadable.insert(key_of(entry));

    // Both lists are in the same order, so they are walked side by side.
    std::vector<Sample> merged;
    auto before = samples.cbegin(), after = now.readable.begin();
    const bool stayed_in_place = shares_a_path(now);
    while (before != samples.end() || after != now.readable.end()) {
      const Sample* old = before != samples.end() ? &*before : nullptr;
      const Sample* present = after != now.readable.end() ? &*after : nullptr;
      if (old && present && key_of(*old) == key_of(*present) && old->digest == present->digest) {
        merged.push_back(*after++), ++before;
      } else if (old && take(unreadable, *old)) {
        take(once_unreadable, *old);
        merged.push_back(*before++);
      } else if (present && !is_listed(samples, *present) && take(once_unreadable, *present)) {
        merged.push_back(*after++);  // unreadable when the run began, and mended since
      } else if (old && now.skips_unreadable && stayed_in_place && !is_listed(now.readable, *old) && has_gone(*old)) {
        skipped_.push_back({*old, old->name + ": it is no longer there"});
        merged.push_back(*before++);
      } else {
        return difference(old, present, now.readable);
      }
    }
    samples = std::move(merged);
    return "";
  }

  /// For a run that has no list yet.
  void begin(const SampleList& list) {
    SampleList now = as_stored(list);
    samples = std::move(now.readable);
    skipped_ = std::move(now.skipped);
  }

  /// Whether any sample is or has ever been left out.
  bool has_gaps() const { return !skip_log.empty() || !skipped_.empty(); }

  /// Brings `skip_log` up to date at this step of the run. Returns a line for each sample that has gone or come back.
  std::vector<std::string> note_changes(Index step) {
    std::vector<std::string> changes;
    std::multimap<Key, const SampleList::Skipped*> unnoted;
    for (const SampleList::Skipped& each : skipped_) unnoted.emplace(key_of(each.sample), &each);
    for (Json& entry : skip_log) {
      if (entry.contains("until_step") || unnoted.extract(key_of(entry))) continue;
      entry["until_step"] = step;
      changes.push_back(entry.at("name").get<std::string>() + " can be read again");
    }
    for (const auto& item : unnoted) {
      const auto& [sample, cause] = *item.second;
      skip_log.push_back({{"set", subset_name(sample.subset)},
                          {"name", sample.name},
                          {"label", sample.label},
                          {"cause", cause},
                          {"from_step", step}});
      changes.push_back("leaving out " + cause);
    }
    return changes;
  }

 private:
  using Key = std::array<std::string, 3>;  // the set, the last part of the name, and the label

  static Key key_of(const Sample& sample) {
    return {subset_name(sample.subset), std::filesystem::path(sample.name).filename(), sample.label};
  }
  static Key key_of(const Json& entry) {
    return {entry.at("set").get<std::string>(), std::filesystem::path(entry.at("name").get<std::string>()).filename(),
            entry.at("label").get<std::string>()};
  }

  /// Whether `keys` has the sample. A key with a label serves once, and one without serves all samples of its name.
  static bool take(std::multiset<Key>& keys, const Sample& sample) {
    return keys.contains(key_of(Sample{sample.subset, sample.name})) || keys.extract(key_of(sample));
  }

  static bool is_listed(const std::vector<Sample>& list, const Sample& sample) {
    const Key key = key_of(sample);
    return std::ranges::any_of(list,
                               [&](const Sample& each) { return each.name.ends_with(key[1]) && key_of(each) == key; });
  }

  static bool has_gone(const Sample& sample) { return ::access(sample.name.c_str(), F_OK) != 0; }

  /// If the data set has moved, all of the stored paths lead nowhere, which says nothing about one sample.
  bool shares_a_path(const SampleList& now) const {
    return !now.readable.empty() && std::ranges::count(samples, now.readable[0].name, &Sample::name) > 0 &&
           !has_gone(now.readable[0]);
  }

  /// `old` and `present` stand at the first place where the lists differ. A list that has ended gives null.
  std::string difference(const Sample* old, const Sample* present, const std::vector<Sample>& now) const {
    if (old && present && old->subset == present->subset && key_of(*old)[1] == key_of(*present)[1]) {
      if (old->label == present->label) return fmt::format("{} has other contents", present->name);
      if (old->digest == present->digest) {
        return fmt::format("{} was labelled '{}', and is now '{}'", present->name, old->label, present->label);
      }
    }
    if (old && (!present || !is_listed(now, *old))) {
      return fmt::format("{} is no longer in the {} set", old->name, subset_name(old->subset));
    }
    if (!old || !is_listed(samples, *present)) {
      return fmt::format("{} is new in the {} set", present->name, subset_name(present->subset));
    }
    return fmt::format("{} stands where {} stood", present->name, old->name);
  }

  std::vector<SampleList::Skipped> skipped_;  // now
};

}  // namespace lockstep::detail
