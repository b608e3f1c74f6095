// Moves variables between a flat buffer and safetensors files in PyTorch's layouts.
#pragma once

#include "lockstep/io/safetensors.hpp"
#include "lockstep/runtime/weights.hpp"

namespace lockstep {

/// A variable's shape in a file: a filter [K][T][R][S][C] is stored as [K][C][T][R][S].
inline Dims stored_shape(const graph::Variable& variable) {
  Dims shape = variable.spec.shape;
  if (variable.spec.stored_channels_first)
    std::rotate(&shape[1], &shape[shape.rank() - 1], &shape[shape.rank() - 1] + 1);
  return shape;
}

/// Calls `visit(index in the flat buffer, index in the file's tensor)` for each element.
void for_each_stored_element(const graph::Variable& variable, auto visit) {
  const Dims& shape = variable.spec.shape;
  const Index filters = variable.spec.stored_channels_first ? shape[0] : 1, channels = shape.channels();
  const Index taps = variable.spec.stored_channels_first ? shape.positions() / filters : 1;
  for (Index start = 0, size = shape.size(); start < size; start += taps * channels) {
    for (Index tap = 0; tap < taps; ++tap) {
      for (Index c = 0; c < channels; ++c) visit(variable.offset + start + tap * channels + c, start + c * taps + tap);
    }
  }
}

/// One tensor of a file, and the flat buffer that holds its values.
template <class Float>
struct StoredVariable {
  std::string key;
  const graph::Variable* variable;
  Float* flat;
};

template <class Float>
std::vector<StoredVariable<Float>> stored_variables(const Weights& weights, Float* flat) {
  std::vector<StoredVariable<Float>> result;
  result.reserve(weights.variables().size());
  for (const graph::Variable& variable : weights.variables()) result.push_back({variable.name, &variable, flat});
  return result;
}

template <class Float>
void save_variables(const std::filesystem::path& path, const std::vector<StoredVariable<Float>>& tensors,
                    safetensors::Metadata metadata = {}) {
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

/// The file must hold exactly these tensors. If it does not, the error lists every difference.
inline void load_variables(safetensors::Reader& file, const std::vector<StoredVariable<float>>& tensors) {
  std::string differences;
  auto extra = file.entries();
  for (const auto& tensor : tensors) {
    const auto found = extra.extract(tensor.key);
    const Dims shape = stored_shape(*tensor.variable);
    if (!found) {
      differences += fmt::format("\n  {} ({}) is missing", tensor.key, to_string(shape));
    } else if (found.mapped().shape != shape) {
      differences += fmt::format("\n  {} is {} in the file but {} in the network", tensor.key,
                                 to_string(found.mapped().shape), to_string(shape));
    }
  }
  if (file.metadata().contains("lockstep_checkpoint")) {  // its weights can be loaded alone
    std::erase_if(extra, [](const auto& entry) { return entry.first.starts_with("optimizer."); });
  }
  for (const auto& entry : extra) differences += fmt::format("\n  {} is not in the network", entry.first);
  if (!differences.empty()) throw Error("{} does not fit the network:{}", file.name(), differences);

  for (const auto& tensor : tensors) {
    const std::vector<float> values = file.read(tensor.key);
    for_each_stored_element(*tensor.variable, [&](Index i, Index j) { tensor.flat[i] = values.data()[j]; });
  }
}

/// Changes the weights only once the whole file has been read.
inline void load_weights(const std::filesystem::path& path, Weights& weights) {
  safetensors::Reader file(path);
  std::vector<float> values(static_cast<std::size_t>(weights.layout().size));
  load_variables(file, stored_variables(weights, values.data()));
  weights.replace(values);
}

}  // namespace lockstep
