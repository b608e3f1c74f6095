// Pairs a network's variables with a file's tensors under one reading of its keys, and notes what does not pair.
#pragma once

#include "lockstep/weights/differences.hpp"
#include "lockstep/weights/key_reading.hpp"
#include "lockstep/weights/weight_files.hpp"

namespace lockstep::detail {

/// Whether a published tensor of this shape holds the variable's elements in their stored order, although the two
/// differ in axes of one entry.
inline bool differs_in_unit_axes(const Dims& given, const graph::Variable& variable) {
  const Dims wanted = stored_shape(variable);
  if (variable.spec.name.empty()) {  // a `parameter`: PyTorch gives tokens and position tables a batch axis
    const auto squeezed = [](Dims dims) {
      while (dims.rank() > 0 && dims[0] == 1) dims = dims.without_front();
      return dims;
    };
    return squeezed(given) == squeezed(wanted);
  }
  // A convolution of one tap is a dense layer. A transposed one has its two axes of channels the other way round.
  const auto has_one_tap = [](const Dims& dims) { return dims.rank() >= 2 && dims[0] * dims[1] == dims.size(); };
  return variable.spec.storage != ops::Storage::transposed_filter && has_one_tap(given) && has_one_tap(wanted) &&
         given[0] == wanted[0] && given[1] == wanted[1];
}

struct Match {
  KeyReading reading{};
  /// For each variable, the keys of the tensors that fill it one after the other. With none it keeps its values.
  std::vector<std::vector<std::string>> keys{};
  Differences differences{};
};

/// `published` allows for what `exact` does not: unit axes, and tensors that inference does not use.
enum class Matching { exact, published };

class TensorMatcher {
 public:
  TensorMatcher(const safetensors::Reader& file, const LoadOptions& options, Matching matching, KeyReading reading)
      : file_(file), options_(options), is_exact_(matching == Matching::exact), match_{std::move(reading)} {
    for (const auto& [key, entry] : file.entries()) {
      const auto [name, third] = match_.reading.name_of(key, options.rename);
      if (!chosen(name)) continue;
      const std::size_t shares = third == KeyRule::whole ? 1 : 3;
      std::vector<std::string>& keys = unpaired_.try_emplace(name, shares).first->second;
      const auto place = static_cast<std::size_t>(std::max(third, 0));
      if (keys.size() == shares && keys[place].empty()) {
        keys[place] = key;
      } else {
        differences().add(Differences::clashing, "{} and {} would both become {}",
                          keys.size() == shares ? keys[place] : any_of(keys), key, name);
      }
    }
  }

  /// Call it once.
  Match match(std::span<const StoredVariable<float>> tensors) {
    for (const auto& tensor : tensors) match_.keys.push_back(keys_for(tensor.key, *tensor.variable));
    for (const auto& [name, keys] : unpaired_) {
      if (!may_be_left(any_of(keys)))
        differences().add(Differences::extra, "{} is not in the network", both(name, keys));
    }
    for (const auto* names : {&options_.only, &options_.skip}) {
      for (const std::string& name : *names) {
        if (!used_.contains(name))
          differences().add(Differences::unknown_name, "nothing in the file or the network is named {}", name);
      }
    }
    return std::move(match_);
  }

 private:
  Differences& differences() { return match_.differences; }

  std::vector<std::string> keys_for(const std::string& name, const graph::Variable& variable) {
    if (!chosen(name)) return {};
    auto found = unpaired_.extract(name);
    const Dims shape = stored_shape(variable);
    if (!found) {
      // Files from before PyTorch 0.4.1 have no counts of batches, and nothing is computed from them.
      if (variable.spec.role != ops::Role::counter)
        differences().add(Differences::missing, "{} ({}) is missing", name, to_string(shape));
      return {};
    }
    const std::vector<std::string>& keys = found.mapped();
    if (std::ranges::count(keys, "") > 0) {
      differences().add(Differences::missing, "{} lacks its query, key or value", both(name, keys));
      return {};
    }
    for (const std::string& key : keys) {
      Dims given = file_.entries().at(key).shape;
      const bool can_join = given.rank() > 0 || keys.size() == 1;
      if (given.rank() > 0) given[0] *= std::ssize(keys);
      if (can_join && (given == shape || (!is_exact_ && differs_in_unit_axes(given, variable)))) continue;
      differences().add(Differences::misshapen, "{} is {} in the file but {} in the network", both(name, keys),
                        to_string(given), to_string(shape));
      break;
    }
    return keys;
  }

  bool may_be_left(const std::string& key) const {
    if (file_.metadata().contains("lockstep_checkpoint") && graph::lies_under(key, "optimizer")) return true;
    return !is_exact_ && std::ranges::any_of(unused_in_inference, [&](std::string_view parts) {
      return find_parts(key, parts) != std::string::npos;
    });
  }

  /// One of a name's keys that the file has. The others may be empty.
  static const std::string& any_of(const std::vector<std::string>& keys) { return *std::ranges::max_element(keys); }

  static std::string both(const std::string& name, const std::vector<std::string>& keys) {
    if (name == keys[0]) return name;
    return fmt::format("{} ({} file's {})", name, keys.size() == 1 ? "the" : "a third of it is the", any_of(keys));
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

  const safetensors::Reader& file_;
  const LoadOptions& options_;
  bool is_exact_;
  Match match_;
  std::map<std::string, std::vector<std::string>> unpaired_;  // the file's keys, by their new names
  std::set<std::string> used_;                                // of `only` and `skip`
};

/// The reading that fits, or else the one with the fewest differences. Keys that fit as they are go before all other
/// readings. If two others fit and take different tensors, that is a difference too.
inline Match best_match(const safetensors::Reader& file, std::span<const StoredVariable<float>> tensors,
                        const LoadOptions& options, Matching matching) {
  Match best = TensorMatcher(file, options, matching, {}).match(tensors);
  if (best.differences.empty() || matching == Matching::exact) return best;
  std::set<std::string_view> names;
  for (const auto& tensor : tensors) names.insert(tensor.key);
  const std::vector<KeyReading> readings = readings_of(file, options, names);
  for (const KeyReading& reading : std::span(readings).subspan(1)) {
    Match other = TensorMatcher(file, options, matching, reading).match(tensors);
    // A reading that pairs nothing has only moved the tensors out of the options' sight.
    if (std::ranges::all_of(other.keys, [](const auto& keys) { return keys.empty(); })) continue;
    if (best.differences.empty() && other.differences.empty() && best.keys != other.keys) {
      best.differences.add(Differences::clashing, "they also fit {}, with other tensors: choose with `rename`",
                           reading.description());
      return best;
    }
    if (other.differences.count() < best.differences.count()) best = std::move(other);
  }
  return best;
}

}  // namespace lockstep::detail
