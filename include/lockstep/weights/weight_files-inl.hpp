// Defines what weights/weight_files.hpp declares.
#pragma once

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

LOCKSTEP_COMPILED std::vector<StoredVariable<float>> load_variables(safetensors::Reader& file,
                                                                    const std::vector<StoredVariable<float>>& tensors,
                                                                    const LoadOptions& options) {
  detail::TensorMatcher matcher(file, options);
  std::vector<StoredVariable<float>> matched;
  for (const auto& [name, variable, flat] : tensors) {
    if (const auto key = matcher.match(name, *variable)) matched.push_back({*key, variable, flat});
  }
  matcher.finish();
  std::vector<float> values;
  for (const auto& tensor : matched) {
    if (is_stored_as_is(*tensor.variable)) {
      file.read(tensor.key, tensor.flat + tensor.variable->offset);
      continue;
    }
    values.resize(std::max(values.size(), static_cast<std::size_t>(tensor.variable->size())));
    file.read(tensor.key, values.data());
    for_each_stored_element(*tensor.variable, [&](Index i, Index j) { tensor.flat[i] = values.data()[j]; });
  }
  return matched;
}

LOCKSTEP_COMPILED std::vector<std::string> tensor_names(const std::filesystem::path& path) {
  const safetensors::Reader file = detail::open_weights(path);
  std::vector<std::string> names;
  names.reserve(file.entries().size());
  for (const auto& entry : file.entries()) names.push_back(entry.first);
  return names;
}

LOCKSTEP_COMPILED void load_weights(const std::filesystem::path& path, Weights& weights, const LoadOptions& options) {
  safetensors::Reader file = detail::open_weights(path);
  Buffer staging = allocate_host(bytes_of<float>(weights.layout().size));
  // A whole file needs none of the old values, so it can replace those that were lost with a device.
  if (!options.only.empty() || !options.skip.empty())
    std::copy_n(weights.read(), weights.layout().size, staging.data<float>());
  const auto loaded = load_variables(file, stored_variables(weights, staging.data<float>()), options);
  // The normalisation belongs to the layer that reads the pixels. Loading only a head leaves it as it is.
  const bool has_first_layer =
      weights.variables().empty() || (!loaded.empty() && loaded[0].variable == weights.variables().data());
  const auto normalisation = has_first_layer ? detail::stored_normalisation(file) : weights.normalisation();
  weights.adopt(std::move(staging));
  weights.set_normalisation(normalisation);
}

}  // namespace lockstep
