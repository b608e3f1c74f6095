// Defines what weights/weight_files.hpp declares.
#pragma once

#include "lockstep/weights/known_files.hpp"
#include "lockstep/weights/published_normalisation.hpp"
#include "lockstep/weights/stored_normalisation.hpp"
#include "lockstep/weights/tensor_matcher.hpp"
#include "lockstep/weights/weight_files.hpp"

namespace lockstep {

namespace detail {

inline safetensors::Reader open_weights(const std::filesystem::path& path) {
  try {
    return safetensors::Reader(path);
  } catch (const Error&) {
    std::string start(4, ' ');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (start != "PK\x03\x04" && start != "\x80\x02\x8a\x0a") throw;  // how torch.save's two formats begin
    throw Error("{} is a zip or pickle file, as torch.save writes: convert it to safetensors, as docs/weights.md shows",
                path.string());
  }
}

/// A run has written its files from a network, so any liberty with their keys could only hide a mistake.
inline Matching matching_for(const safetensors::Reader& file) {
  const bool is_of_a_run = file.metadata().contains("lockstep_checkpoint") || !run_file_of(file).empty();
  return is_of_a_run ? Matching::exact : Matching::published;
}

inline std::string describe_misfit(const safetensors::Reader& file, const Match& match) {
  std::string text;
  if (const std::string kind = looks_like(file); !kind.empty()) text += "\n  it looks like " + kind;
  if (const std::string how = match.reading.description(); !how.empty())
    text += "\n  its keys were read " + printable(how);
  return text + match.differences.text();
}

/// Throws before it changes a value, unless the match is complete.
inline void read_matched(safetensors::Reader& file, std::span<const StoredVariable<float>> tensors,
                         const Match& match) {
  if (!match.differences.empty())
    throw Error("{} does not fit the network:{}", file.name(), describe_misfit(file, match));
  std::vector<float> values;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    if (match.keys[k].empty()) continue;
    const graph::Variable& variable = *tensors[k].variable;
    float* const flat = tensors[k].flat;
    const bool is_direct = is_stored_as_is(variable);
    if (!is_direct) values.resize(std::max(values.size(), static_cast<std::size_t>(variable.size())));
    for (float* next = is_direct ? flat + variable.offset : values.data(); const std::string& key : match.keys[k]) {
      file.read(key, next);
      next += file.entries().at(key).shape.size();
    }
    if (!is_direct) for_each_stored_element(variable, [&](Index i, Index j) { flat[i] = values.data()[j]; });
  }
}

}  // namespace detail

template <class Float>
void save_variables(const std::filesystem::path& path, const std::vector<StoredVariable<Float>>& tensors,
                    safetensors::Metadata metadata) {
  std::vector<safetensors::Source> sources;
  sources.reserve(tensors.size());
  for (const StoredVariable<Float>& tensor : tensors) {
    sources.push_back({tensor.key, stored_shape(*tensor.variable), tensor.variable->spec.role == ops::Role::counter,
                       [&tensor](float* out) {
                         for_each_stored_element(*tensor.variable, [&](Index i, Index j) { out[j] = tensor.flat[i]; });
                       }});
  }
  metadata.emplace("format", "pt");
  safetensors::write(path, sources, metadata);
}

LOCKSTEP_COMPILED void save_weights(const std::filesystem::path& path, Weights& weights) {
  save_variables(path, stored_variables(weights, weights.read()), detail::metadata_of(weights.normalisation()));
}

LOCKSTEP_COMPILED void load_variables(safetensors::Reader& file, const std::vector<StoredVariable<float>>& tensors) {
  detail::read_matched(file, tensors, detail::best_match(file, tensors, {}, detail::Matching::exact));
}

LOCKSTEP_COMPILED FileFit compare_weights(const std::filesystem::path& path,
                                          const std::vector<graph::Variable>& variables, const LoadOptions& options) {
  const safetensors::Reader file = detail::open_weights(path);
  std::vector<StoredVariable<float>> tensors;
  tensors.reserve(variables.size());
  for (const graph::Variable& variable : variables) tensors.push_back({variable.name, &variable, nullptr});
  const detail::Match match = detail::best_match(file, tensors, options, detail::matching_for(file));
  return {match.differences.empty(), std::ranges::count_if(match.keys, [](const auto& keys) { return !keys.empty(); }),
          match.differences.count(), detail::looks_like(file), detail::describe_misfit(file, match)};
}

LOCKSTEP_COMPILED std::optional<PublishedNormalisation> published_normalisation(const std::filesystem::path& path) {
  if (const auto own = detail::stored_normalisation(detail::open_weights(path)))
    return PublishedNormalisation{*own, path};
  return detail::normalisation_beside(path);
}

LOCKSTEP_COMPILED void load_weights(const std::filesystem::path& path, Weights& weights, const LoadOptions& options) {
  safetensors::Reader file = detail::open_weights(path);
  Buffer staging = allocate_host(bytes_of<float>(weights.layout().size));
  // A whole file needs none of the old values, so it can replace those that were lost with a device.
  if (!options.only.empty() || !options.skip.empty())
    std::copy_n(weights.read(), weights.layout().size, staging.data<float>());
  const auto tensors = stored_variables(weights, staging.data<float>());
  const detail::Match match = detail::best_match(file, tensors, options, detail::matching_for(file));
  detail::read_matched(file, tensors, match);
  // The normalisation belongs to the layer that reads the pixels. Loading only a head leaves it as it is.
  const bool has_first_layer = tensors.empty() || !match.keys[0].empty();
  const auto normalisation = has_first_layer ? detail::stored_normalisation(file) : weights.normalisation();
  weights.adopt(std::move(staging));
  weights.set_normalisation(normalisation);
}

}  // namespace lockstep
