// Writes and reads samples.json, the list of the samples that a run has used.
#pragma once

#include "lockstep/io/json.hpp"
#include "lockstep/run/sample_list.hpp"

namespace lockstep::detail {

using Sample = SampleList::Sample;

/// Each sample is `[set, name, label, digest]`, on a line of its own.
inline void write_samples(const std::filesystem::path& path, const std::vector<Sample>& samples) {
  write_atomically(path, [&](std::ostream& out) {
    out << R"({"lockstep_samples": [)";
    for (const char* separator = "\n"; const auto& [subset, name, label, digest] : samples) {
      out << std::exchange(separator, ",\n") << json_text(Json::array({subset_name(subset), name, label, digest}));
    }
    out << "\n]}\n";
  });
}

inline std::vector<Sample> read_samples(const std::filesystem::path& path) {
  return read_json(path, [](const Json& list) {
    std::vector<Sample> samples;
    for (const Json& row : list.at("lockstep_samples")) {
      const auto [set, name, label, digest] = row.get<std::array<std::string, 4>>();
      const Subset subset = set == subset_name(Subset::train)  ? Subset::train
                            : set == subset_name(Subset::test) ? Subset::test
                                                               : Subset::validation;
      samples.push_back({subset, name, label, digest});
    }
    return samples;
  });
}

/// The list as it would be read back. JSON changes the bytes that are not UTF-8.
inline SampleList as_stored(SampleList list) {
  const auto convert = [](Sample& sample) {
    for (std::string* text : {&sample.name, &sample.label, &sample.digest}) {
      if (std::ranges::any_of(*text, [](unsigned char byte) { return byte > 127; })) {
        Json::parse(json_text(*text)).get_to(*text);
      }
    }
  };
  for (Sample& sample : list.readable) convert(sample);
  for (SampleList::Skipped& each : list.skipped) convert(each.sample);
  return list;
}

}  // namespace lockstep::detail
