// A checkpoint: one safetensors file with all that training needs to go on, on any device. docs/runs.md gives
// the format.
#pragma once

#include <charconv>

#include "lockstep/core/digest.hpp"
#include "lockstep/io/safetensors.hpp"
#include "lockstep/run/session.hpp"
#include "lockstep/weights/stored_normalisation.hpp"
#include "lockstep/weights/weight_files.hpp"

namespace lockstep::detail {

struct Checkpoint {
  static constexpr Index format_version = 2;  // format 1 is the same, without a normalisation

  std::vector<float> values;  ///< the flat buffer
  OptimizerState optimizer;
  Index steps = 0;
  std::uint64_t seed = 0;
  std::optional<Normalisation> normalisation{};
  std::map<std::string, double> notes{};  ///< of the run that took it

  void save(const std::filesystem::path& path, const Weights& weights) {
    safetensors::Metadata metadata{{"lockstep_checkpoint", std::to_string(format_version)},
                                   {"optimizer", optimizer.name},
                                   {"checksum", checksum(weights)}};
    metadata.merge(metadata_of(normalisation));
    for_each_number([&](const std::string& key, auto number) { metadata[key] = fmt::format("{}", number); });
    save_variables(path, tensors(weights), metadata);
  }

  /// Replaces the contents. The file must be for the same network and kind of optimizer. Returns its checksum.
  std::string load(const std::filesystem::path& path, const Weights& weights) {
    safetensors::Reader file(path);
    const auto text = [&](const std::string& key) -> const std::string& {
      const auto found = file.metadata().find(key);
      if (found == file.metadata().end())
        throw Error("{} is not a lockstep checkpoint: it has no {}", file.name(), key);
      return found->second;
    };
    if (const std::string& format = text("lockstep_checkpoint");
        format != "1" && format != std::to_string(format_version)) {
      throw Error("{} has format version {}, but this lockstep reads up to {}", file.name(), format, format_version);
    }
    if (text("optimizer") != optimizer.name) {
      throw Error("{} was trained with {}, not {}", file.name(), text("optimizer"), optimizer.name);
    }
    for (const auto& item : file.metadata()) {
      if (item.first.starts_with(note_prefix)) notes[item.first.substr(note_prefix.size())] = 0;
    }
    for_each_number([&](const std::string& key, auto& number) {
      const std::string& digits = text(key);
      const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
      if (failure != std::errc{}) throw Error("{} is damaged: its {} is '{}'", file.name(), key, digits);
    });
    load_variables(file, tensors(weights));
    normalisation = normalisation_in(file);
    if (text("checksum") != checksum(weights)) throw Error("{} is damaged: its checksum does not match", file.name());
    normalisation = stored_normalisation(file);  // after the checksum, which covers only what is in the file
    return text("checksum");
  }

 private:
  static constexpr std::string_view note_prefix = "run.";

  void for_each_number(auto visit) {
    visit("steps", steps);
    visit("seed", seed);
    visit("updates", optimizer.counters.updates);
    visit("loss_scale", optimizer.counters.loss_scale);
    visit("clean_steps", optimizer.counters.clean_steps);
    for (auto& [name, number] : notes) visit(std::string(note_prefix) + name, number);
  }

  std::vector<StoredVariable<float>> tensors(const Weights& weights) {
    auto result = stored_variables(weights, values.data());
    for (int slot = 0; slot < optimizer.slot_count; ++slot) {
      for (const graph::Variable& variable : weights.variables()) {
        if (variable.offset >= weights.layout().trained) continue;
        result.push_back({fmt::format("optimizer.{}.{}", slot, variable.name), &variable,
                          optimizer.slots.data() + slot * weights.layout().trained});
      }
    }
    return result;
  }

  /// A sum of hashes, so it does not depend on how memory is laid out.
  std::string checksum(const Weights& weights) {
    detail::Digest numbers;
    for_each_number([&](const std::string& /*key*/, auto number) { numbers.add(fmt::format("{}", number)); });
    for (const auto& item : metadata_of(normalisation)) numbers.add(item.second);
    std::uint64_t total = numbers.bits();
    for (const auto& tensor : tensors(weights)) {
      const Random hash(detail::Digest().add(tensor.key).bits());
      const bool integer = tensor.variable->spec.role == ops::Role::counter;
      for_each_stored_element(*tensor.variable, [&](Index i, Index j) {
        total +=
            hash.bits(j << 32 | std::bit_cast<std::uint32_t>(integer ? std::round(tensor.flat[i]) : tensor.flat[i]));
      });
    }
    return fmt::format("{:016x}", total);
  }
};

/// With null `values`, they are zero.
inline Checkpoint checkpoint_of(const Session& session, const float* values) {
  std::vector<float> copy(static_cast<std::size_t>(session.model.weights->layout().size));
  if (values) std::copy_n(values, copy.size(), copy.begin());
  return {std::move(copy), session.learner->optimizer_state(), session.steps, session.seed,
          session.model.weights->normalisation()};
}

inline void restore(Session& session, const Checkpoint& checkpoint) {
  session.learner->hold_average(false);
  session.model.weights->replace(checkpoint.values);
  session.model.weights->set_normalisation(checkpoint.normalisation);
  session.learner->restore(checkpoint.optimizer);
  session.steps = checkpoint.steps;
  session.seed = checkpoint.seed;
}

/// A finite gradient can still overflow a weight, which only the next step would notice.
inline const float* finite_weights(const Session& session) {
  const float* values = session.model.weights->read();
  if (std::all_of(values, values + session.model.weights->layout().size, [](float x) { return std::isfinite(x); })) {
    return values;
  }
  throw Error("after step {} a weight is not finite, so nothing was saved; lower the learning rate", session.steps);
}

LOCKSTEP_COMPILED void Session::save_checkpoint(const std::filesystem::path& path) const {
  if (const Index left = learner->steps_left_in_period(); left > 0) {
    throw Error("a checkpoint needs a whole period: take {} more steps first", left);
  }
  learner->finish();
  learner->hold_average(false);
  if (learner->rank() == 0) checkpoint_of(*this, finite_weights(*this)).save(path, *model.weights);
  learner->barrier();
}

LOCKSTEP_COMPILED void Session::load_checkpoint(const std::filesystem::path& path) {
  learner->finish();
  Checkpoint loaded = checkpoint_of(*this, nullptr);
  learner->require_same("the checkpoint", loaded.load(path, *model.weights));
  restore(*this, loaded);
}

}  // namespace lockstep::detail
