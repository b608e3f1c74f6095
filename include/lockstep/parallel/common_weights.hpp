// Keeps the weights of all of a job's replicas the same, when the host sets a network's between steps.
#pragma once

#include <optional>

#include "lockstep/core/normalisation.hpp"
#include "lockstep/parallel/crew.hpp"

namespace lockstep::detail {

template <class Local>
class CommonWeights {
 public:
  explicit CommonWeights(Crew<Local>& crew) : crew_(crew) {}

  /// Whether the network's weights have changed since the replicas last all had them.
  bool were_set() const { return crew_.weights(0).version() != version_; }
  /// Says that all replicas have changed theirs alike.
  void accept() { version_ = crew_.weights(0).version(); }

  /// Weights that were set while the average was held restart it, so every replica needs them first.
  void hold_average(bool held) {
    const bool set = were_set();
    if (set && held_) give(network(), 1);
    for (int r = 0; r < crew_.size(); ++r) crew_.member(r).hold_average(held);
    if (!set) accept();
    held_ = held;
  }

  /// Gives every replica the weights of the first process's network. All processes call it together.
  void spread() {
    const bool held = held_;
    hold_average(false);
    std::vector<float> values(size());  // the other processes add zeros
    if (crew_.rank() == 0) std::ranges::copy(network(), values.begin());
    crew_.sum(std::span(values));
    spread_normalisation();
    give(values, 0);
    accept();
    hold_average(held);
  }

 private:
  std::size_t size() const { return static_cast<std::size_t>(crew_.weights(0).layout().size); }
  std::span<const float> network() const { return {crew_.weights(0).read(), size()}; }

  void give(std::span<const float> values, int first_replica) {
    for (int r = first_replica; r < crew_.size(); ++r) {
      crew_.weights(r).replace(values);
      crew_.weights(r).set_normalisation(crew_.weights(0).normalisation());
    }
  }

  /// Gives each process's network the first one's. The other processes add zeros, and a deviation of 0 means none.
  void spread_normalisation() {
    const auto own = crew_.rank() == 0 ? crew_.weights(0).normalisation() : std::nullopt;
    const auto [mean, deviation, per_frame] = own.value_or(Normalisation{{}, {}, false});
    std::array sums{mean[0], mean[1], mean[2], deviation[0], deviation[1], deviation[2], per_frame ? 1.0F : 0.0F};
    crew_.sum(std::span<float>(sums));
    const Normalisation first{{sums[0], sums[1], sums[2]}, {sums[3], sums[4], sums[5]}, sums[6] > 0};
    crew_.weights(0).set_normalisation(first.deviation[0] > 0 ? std::optional(first) : std::nullopt);
  }

  Crew<Local>& crew_;
  std::uint64_t version_ = 0;
  bool held_ = false;
};

}  // namespace lockstep::detail
