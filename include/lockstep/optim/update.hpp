// Carries out `OptimizerSettings` on a back end: decides, clips, runs each optimizer on its layers, and averages.
#pragma once

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/optim/optimizer_settings.hpp"
#include "lockstep/optim/update_bodies.hpp"
#include "lockstep/weights/weights.hpp"

namespace lockstep {

namespace detail {

/// They cover the parameters in order, and the last takes in the statistics too.
LOCKSTEP_COMPILED std::vector<UpdateSpan> update_spans(const OptimizerSettings& settings, const Weights& weights);

}  // namespace detail

template <class B>
class Update {
  using Real = typename B::Real;
  using Lanes = typename B::Lanes;

 public:
  using At = typename Updater<B>::At;

  /// Takes from `parts` the device memory that it needs beside the slots.
  Update(B& backend, OptimizerSettings settings, UpdaterMaker<B>* make_updater, const Weights& weights,
         Partition& parts)
      : backend_(backend), settings_(std::move(settings)), spans_(detail::update_spans(settings_, weights)) {
    for (const OptimizerSettings::Group& group : settings_.groups) {
      updaters_.push_back(make_updater(backend, group.optimizer));
      offsets_.push_back(parts.take(updaters_.back()->bytes()));
      slots_ = std::max(slots_, group.slots);
    }
  }

  bool averages() const { return settings_.average_decay > 0; }
  /// Of state for each parameter. The moving average is the last.
  int slots() const { return slots_ + (averages() ? 1 : 0); }
  double learning_rate() const { return settings_.groups[0].learning_rate; }

  /// Names the meaning of the slots, for checkpoints.
  std::string name(const Weights& weights) const {
    std::string text(settings_.groups[0].name);
    for (std::size_t s = 0, group = 0; s < spans_.size(); group = spans_[s++].group) {
      const std::string_view own = settings_.groups[spans_[s].group].name;
      if (own == settings_.groups[group].name) continue;
      text += fmt::format(", {} from {}", own,
                          std::ranges::find(weights.variables(), spans_[s].begin, &graph::Variable::offset)->name);
    }
    return averages() ? text + " with a moving average" : text;
  }

  void check(double rate_factor, Index step) const {
    for (const OptimizerSettings::Group& group : settings_.groups) {
      const double rate = group.learning_rate * rate_factor;
      if (rate >= 0 && rate <= std::numeric_limits<float>::max()) continue;
      throw Error("step {}: the learning rate cannot be {}", step + 1, rate);
    }
  }

  /// If it does not `update`, it only judges the loss.
  void run(const At& at, std::byte* memory, std::byte* scratch, bool updates, std::span<const float> loss_weights) {
    // A core does best on a long run of memory, and a GPU's threads on neighbouring registers.
    constexpr int item = B::HostLanes::width > 1 ? graph::FlatLayout::alignment : Lanes::width;
    bodies::DecisionRules rules{
        static_cast<float>(settings_.max_norm), B::loss_scale != 1, updates, static_cast<int>(loss_weights.size()), {}};
    std::ranges::copy(loss_weights, rules.loss_weights.begin());
    for (const UpdateSpan& span : spans_) {
      const bool last = &span == &spans_.back();
      const auto items = static_cast<int>((span.end - span.begin + (last ? bodies::metrics_size : 0)) / item);
      const bodies::Decide<Lanes, typename B::Activation, Real, item> body{
          {}, at, rules, span.begin, static_cast<float>(settings_.groups[span.group].l2), last};
      backend_.reduce(items, 1, body, scratch);
    }
    if (!updates) return;
    for (std::size_t g = 0; g < updaters_.size(); ++g) updaters_[g]->prepare(at, memory + offsets_[g]);
    for (const UpdateSpan& span : spans_) updaters_[span.group]->update(at, memory + offsets_[span.group], span);
    if (!averages()) return;
    backend_.for_each(at.layout.trained / Lanes::width,
                      bodies::Follow<Lanes, Real>{at.values, average(at), at.decision, settings_.average_decay});
  }

  void swap_average(const At& at, bool restarts) {
    backend_.for_each(at.layout.trained, bodies::SwapAverage<Real>{at.values, average(at), at.decision, restarts});
  }

 private:
  Real* average(const At& at) const { return at.slots + slots_ * at.layout.trained; }

  B& backend_;
  OptimizerSettings settings_;
  std::vector<UpdateSpan> spans_;
  std::vector<std::unique_ptr<Updater<B>>> updaters_;
  std::vector<Index> offsets_;
  int slots_ = 0;
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/optim/update-inl.hpp"
#endif
