// Moves variables between a flat buffer and safetensors files in PyTorch's layouts.
#pragma once

#include <filesystem>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/weights/load_options.hpp"
#include "lockstep/weights/stored_layout.hpp"
#include "lockstep/weights/weights.hpp"

namespace lockstep {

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

namespace safetensors {
class Reader;
}

template <class Float>
void save_variables(const std::filesystem::path& path, const std::vector<StoredVariable<Float>>& tensors,
                    std::map<std::string, std::string> metadata = {});

/// The file must hold exactly these tensors, under these keys. If it does not, the error says how it differs.
LOCKSTEP_COMPILED void load_variables(safetensors::Reader& file, const std::vector<StoredVariable<float>>& tensors);

/// Writes the variables and the normalisation. A failure leaves an existing file as it was.
LOCKSTEP_COMPILED void save_weights(const std::filesystem::path& path, Weights& weights);

/// How near a file comes to a network.
struct FileFit {
  bool fits = false;        ///< whether `load_weights` would take it
  Index paired = 0;         ///< variables for which it has a tensor, of whatever shape
  Index faults = 0;         ///< differences of all kinds
  std::string looks_like;   ///< its architecture and package, if they are known
  std::string differences;  ///< a few lines, each of which begins with a line break
};

/// Reads only the file's index, and needs no weights.
LOCKSTEP_COMPILED FileFit compare_weights(const std::filesystem::path& path,
                                          const std::vector<graph::Variable>& variables,
                                          const LoadOptions& options = {});

struct PublishedNormalisation {
  Normalisation normalisation;
  std::filesystem::path source;
};

/// The file's own, if lockstep saved it with one. Otherwise that of the hub's `preprocessor_config.json` or timm's
/// `config.json`, if one lies beside a `model.safetensors`.
LOCKSTEP_COMPILED std::optional<PublishedNormalisation> published_normalisation(const std::filesystem::path& path);

/// Takes published files as they are; see docs/weights.md. Changes the weights only once the whole file has been read.
LOCKSTEP_COMPILED void load_weights(const std::filesystem::path& path, Weights& weights, const LoadOptions& options);

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/weights/weight_files-inl.hpp"
#endif
