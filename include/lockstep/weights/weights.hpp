// The host's copy of a network's variables, kept current when a device holds newer values.
#pragma once

#include <algorithm>
#include <optional>

#include "lockstep/core/buffer.hpp"
#include "lockstep/core/normalisation.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/graph.hpp"

namespace lockstep {

/// A device that trains on its own copy of the variables.
class WeightHolder {
 public:
  /// Copies its values to the host.
  virtual void fetch(float* values) = 0;

 protected:
  ~WeightHolder() = default;
};

class Weights {
 public:
  /// Draws the first values. `standard` replaces the initialiser of each weight that names none.
  LOCKSTEP_COMPILED Weights(const graph::Graph& graph, std::uint64_t seed, const Initializer& standard);

  /// The same variables, all zero.
  LOCKSTEP_COMPILED Weights(std::vector<graph::Variable> variables, const graph::FlatLayout& layout);

  const std::vector<graph::Variable>& variables() const { return variables_; }
  const graph::FlatLayout& layout() const { return layout_; }

  const graph::Variable& variable(std::string_view name) const {
    for (const graph::Variable& variable : variables_) {
      if (variable.name == name) return variable;
    }
    throw Error("the network has no variable named {}", name);
  }

  /// The current values of the whole flat buffer.
  const float* read() {
    if (holder_) {
      holder_->fetch(values_.data<float>());
      holder_ = nullptr;
    }
    return values_.data<float>();
  }

  /// The same, for changing. Devices copy them again before their next use.
  float* write() {
    read();
    ++version_;
    return values_.data<float>();
  }

  /// Sets the whole flat buffer, without fetching what it replaces.
  void replace(std::span<const float> values) {
    holder_ = nullptr;
    std::copy(values.begin(), values.end(), write());
  }

  /// The same without a copy. Addresses that were read before are no longer valid.
  void adopt(Buffer values) {
    holder_ = nullptr;
    values_ = std::move(values);
    ++version_;
  }

  /// What these weights expect of RGB bytes. Without one, bytes are scaled to the range 0 to 1.
  const std::optional<Normalisation>& normalisation() const { return normalisation_; }

  /// A new one counts as a change of the weights, so the replicas of a job take it over.
  void set_normalisation(const std::optional<Normalisation>& normalisation) {
    if (normalisation == normalisation_) return;
    if (normalisation) normalisation->check();
    write();
    normalisation_ = normalisation;
  }

  /// Differs after every change, wherever it was made.
  std::uint64_t version() const { return version_; }

  /// Says that `holder`, which had the current values, has changed its copy.
  void changed_by(WeightHolder& holder) {
    holder_ = &holder;
    ++version_;
  }

  /// Takes back the values from a holder that is about to end.
  void release(const WeightHolder& holder) noexcept {
    if (holder_ != &holder) return;
    try {
      read();
    } catch (const std::exception& error) {
      holder_ = &lost_.emplace(error.what());
    }
  }

 private:
  /// Stands in for a failed device, so that the next read says that the older values are not the trained ones.
  struct Lost final : WeightHolder {
    explicit Lost(std::string text) : cause(std::move(text)) {}
    void fetch(float* /*values*/) override {
      throw Error("the trained weights were lost with their device: {}", cause);
    }
    std::string cause;
  };

  std::vector<graph::Variable> variables_;
  graph::FlatLayout layout_;
  Buffer values_;
  std::optional<Normalisation> normalisation_;
  std::uint64_t version_ = 1;
  WeightHolder* holder_ = nullptr;
  std::optional<Lost> lost_;
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/weights/weights-inl.hpp"
#endif
