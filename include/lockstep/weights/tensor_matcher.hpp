// Pairs a network's variables with a file's tensors, and lists what does not pair.
#pragma once

#include <optional>
#include <set>

#include "lockstep/io/safetensors.hpp"
#include "lockstep/io/text.hpp"
#include "lockstep/weights/load_options.hpp"
#include "lockstep/weights/stored_layout.hpp"

namespace lockstep::detail {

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
      const bool only_for_training = (is_checkpoint && graph::lies_under(key, "optimizer")) ||
                                     ("." + key).find(".AuxLogits.") != std::string::npos;
      if (!only_for_training) differ("{} is not in the network", both(name, key));
    }
    for (const auto* names : {&options_.only, &options_.skip}) {
      for (const std::string& name : *names) {
        if (!used_.contains(name)) differ("nothing in the file or the network is named {}", name);
      }
    }
    if (!differences_.empty()) throw Error("{} does not fit the network:{}", file_.name(), differences_);
  }

 private:
  static std::string both(const std::string& name, const std::string& key) {
    return name == key ? name : fmt::format("{} (the file's {})", name, key);
  }

  std::string renamed(const std::string& key) const {
    for (const auto& [from, to] : options_.rename) {
      if (!graph::lies_under(key, from)) continue;
      const std::string rest = key.substr(from.empty() ? 0 : std::min(key.size(), from.size() + 1));
      return fmt::format("{}{}{}", to, to.empty() || rest.empty() ? "" : ".", rest);
    }
    return key;
  }

  bool chosen(const std::string& name) {
    const auto lists = [&](const std::vector<std::string>& names) {
      bool listed = false;
      for (const std::string& outer : names) {
        if (!graph::lies_under(name, outer)) continue;
        used_.insert(outer);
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
  std::set<std::string> used_;                   // of `only` and `skip`
  std::string differences_;
};

}  // namespace lockstep::detail
