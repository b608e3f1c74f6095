// Defines what runtime/weight_files.hpp declares.
#pragma once

#include <set>

#include "lockstep/io/safetensors.hpp"
#include "lockstep/io/text.hpp"
#include "lockstep/runtime/weight_files.hpp"

namespace lockstep {

namespace detail {

/// Pairs a network's variables with a file's tensors, and lists what does not pair.
class TensorMatcher {
 public:
  TensorMatcher(const safetensors::Reader& file, const LoadOptions& options) : file_(file), options_(options) {
    for (const auto& [key, entry] : file.entries()) {
      const std::string name = renamed(key);
      if (!chosen(name)) continue;
      if (const auto [other, is_new] = unpaired_.emplace(name, key); !is_new) {
        differ("{} and {} would both become {}", other->second, key, name);
      }
    }
  }

  /// The variable's key in the file, or nothing if it is to keep its values.
  std::optional<std::string> match(const std::string& name, const graph::Variable& variable) {
    if (!chosen(name)) return std::nullopt;
    const auto found = unpaired_.extract(name);
    const Dims shape = stored_shape(variable);
    if (!found) {
      // Files from before PyTorch 0.4.1 have no counts of batches, and nothing is computed from them.
      if (variable.spec.role != ops::Role::counter) differ("{} ({}) is missing", name, to_string(shape));
      return std::nullopt;
    }
    if (const Dims& stored = file_.entries().at(found.mapped()).shape; stored != shape) {
      differ("{} is {} in the file but {} in the network", both(name, found.mapped()), to_string(stored),
             to_string(shape));
    }
    return found.mapped();
  }

  /// Throws if there was any difference.
  void finish() {
    const bool is_checkpoint = file_.metadata().contains("lockstep_checkpoint");
    for (const auto& [name, key] : unpaired_) {
      const bool only_for_training =
          (is_checkpoint && lies_under(key, "optimizer")) || ("." + key).find(".AuxLogits.") != std::string::npos;
      if (!only_for_training) differ("{} is not in the network", both(name, key));
    }
    for (const auto* names : {&options_.only, &options_.skip}) {
      for (const std::string& name : *names) {
        if (!used_.contains(&name)) differ("nothing in the file or the network is named {}", name);
      }
    }
    if (!differences_.empty()) throw Error("{} does not fit the network:{}", file_.name(), differences_);
  }

 private:
  static bool lies_under(std::string_view name, std::string_view outer) {
    return outer.empty() || name == outer || (name.starts_with(outer) && name[outer.size()] == '.');
  }

  static std::string both(const std::string& name, const std::string& key) {
    return name == key ? name : fmt::format("{} (the file's {})", name, key);
  }

  std::string renamed(const std::string& key) const {
    for (const auto& [from, to] : options_.rename) {
      if (!lies_under(key, from)) continue;
      const std::string rest = key.substr(from.empty() ? 0 : std::min(key.size(), from.size() + 1));
      return fmt::format("{}{}{}", to, to.empty() || rest.empty() ? "" : ".", rest);
    }
    return key;
  }

  bool chosen(const std::string& name) {
    const auto lists = [&](const std::vector<std::string>& names) {
      bool listed = false;
      for (const std::string& outer : names) {
        if (!lies_under(name, outer)) continue;
        used_.insert(&outer);
        listed = true;
      }
      return listed;
    };
    const bool wanted = lists(options_.only) || options_.only.empty();
    return !lists(options_.skip) && wanted;
  }

  template <class... Arguments>
  void differ(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    differences_ += "\n  " + printable(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  const safetensors::Reader& file_;
  const LoadOptions& options_;
  std::map<std::string, std::string> unpaired_;  // the file's keys, by their new names
  std::set<const std::string*> used_;            // of `only` and `skip`
  std::string differences_;
};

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

LOCKSTEP_COMPILED void load_variables(safetensors::Reader& file, const std::vector<StoredVariable<float>>& tensors,
                                      const LoadOptions& options) {
  detail::TensorMatcher matcher(file, options);
  std::vector<StoredVariable<float>> matched;
  for (const auto& [name, variable, flat] : tensors) {
    if (const auto key = matcher.match(name, *variable)) matched.push_back({*key, variable, flat});
  }
  matcher.finish();
  for (const auto& tensor : matched) {
    const std::vector<float> values = file.read(tensor.key);
    for_each_stored_element(*tensor.variable, [&](Index i, Index j) { tensor.flat[i] = values.data()[j]; });
  }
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
  const Buffer staging = allocate_host(bytes_of<float>(weights.layout().size));
  const std::span values(staging.data<float>(), static_cast<std::size_t>(weights.layout().size));
  // A whole file needs none of the old values, so it can replace those that were lost with a device.
  if (!options.only.empty() || !options.skip.empty()) std::copy_n(weights.read(), values.size(), values.begin());
  load_variables(file, stored_variables(weights, values.data()), options);
  weights.replace(values);
}

}  // namespace lockstep
