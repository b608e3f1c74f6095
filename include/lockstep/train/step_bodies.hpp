// The parts of a training step beside the network's passes: the loss, the decision to update, and the update.
// They run on the device, so a step needs nothing from the host once it has begun.
#pragma once

#include "lockstep/graph/graph.hpp"
#include "lockstep/train/step_result.hpp"

namespace lockstep {

/// The counters that only the device knows, since it may skip an update.
struct UpdateCounters {
  Index updates = 0;
  float loss_scale = 1;
  int clean_steps = 0;  ///< since the loss scale last changed
};

namespace bodies {

/// The gradients' buffer ends with these, so that whatever checks or combines gradients covers them too.
enum Metric { mean_loss, accuracy };
inline constexpr Index metrics_size = graph::FlatLayout::alignment;

template <class Optimizer>
struct Decision {
  UpdateCounters counters;
  bool apply;
  float unscale;
  decltype(Optimizer{}.rule(0, 1)) rule;
};

/// A `reduce` over items that have no channels.
template <class Real>
struct OverItems {
  using Lanes = ops::OneLane<Real>;
  static constexpr int locate(int position) { return position; }
  static constexpr int prepare(int /*channel*/) { return 0; }
  static constexpr bool wants_sums() { return true; }
};

template <class Loss, class Stored, class RealType>
struct ScoreRows : OverItems<RealType> {
  struct Row {
    using Real = RealType;
    int size;
    const Stored* outputs;
    Stored* gradients;
    Real weight;

    constexpr Real operator[](int k) const { return static_cast<Real>(outputs[k]); }
    constexpr void set_gradient(int k, Real value) const { gradients[k] = static_cast<Stored>(value * weight); }
  };

  Loss loss;
  int rows, size;
  const Stored* outputs;
  Stored* gradients;
  RealType* metrics;
  const ops::StepState* step;
  const UpdateCounters* counters;

  constexpr void operator()(int /*channel*/, int row, ops::Sums<RealType>& sums) const {
    const RealType weight = static_cast<RealType>(step->share) / static_cast<RealType>(rows) * counters->loss_scale;
    const auto score = loss(Row{size, outputs + Index{row} * size, gradients + Index{row} * size, weight},
                            static_cast<const typename Loss::Target*>(step->targets)[row]);
    sums.first += score.loss;
    sums.second += static_cast<RealType>(score.correct);
  }

  constexpr void finish(int /*channel*/, double losses, double correct) const {
    metrics[mean_loss] = static_cast<RealType>(losses * step->metric_share / rows);
    metrics[accuracy] = static_cast<RealType>(correct * step->metric_share / rows);
  }
};

/// Looks at every gradient, decides whether to update, and reports. An item is `Width` consecutive elements.
template <class Optimizer, class Wide, class Real, int Width>
struct Decide : OverItems<Real> {
  static constexpr int steps_before_doubling = 2000;

  Optimizer optimizer;
  graph::FlatLayout layout;
  bool scales_loss;
  bool updates;  ///< if not, the gradients are still being gathered, and only the loss is judged
  const Real* values;
  const Real* gradients;
  const ops::StepState* step;
  Decision<Optimizer>* decision;

  constexpr void operator()(int /*channel*/, int item, ops::Sums<Real>& sums) const {
    using ops::sum;
    using Value = typename Wide::Value;
    const Index first = Index{item} * Width;
    Value probe(0.0F), squares(0.0F);  // a gradient times zero is NaN unless it is finite
    for (Index i = first; i < first + Width; i += Wide::width) probe += Wide::load(gradients + i) * Value(0.0F);
    sums.first += sum(probe);
    if (optimizer.l2 == 0 || first >= layout.weights) return;
    for (Index i = first; i < first + Width; i += Wide::width)
      squares += Wide::load(values + i) * Wide::load(values + i);
    sums.second += sum(squares);
  }

  constexpr void finish(int /*channel*/, double probe, double squares) const {
    UpdateCounters& counters = decision->counters;
    const auto loss = static_cast<float>(gradients[layout.changing + mean_loss]);
    const bool finite = updates ? probe == 0 : loss * 0 == 0,
               overflowed = !finite && loss * 0 == 0 && counters.loss_scale > 1;
    decision->apply = finite && updates;
    decision->unscale = 1 / counters.loss_scale;
    if (decision->apply) decision->rule = optimizer.rule(step->learning_rate, ++counters.updates);
    if (overflowed || (scales_loss && decision->apply && ++counters.clean_steps == steps_before_doubling)) {
      counters.loss_scale *= overflowed ? 0.5F : 2.0F;
      counters.clean_steps = 0;
    }
    *static_cast<StepReport*>(step->report) = {loss, static_cast<float>(gradients[layout.changing + accuracy]),
                                               static_cast<float>(optimizer.l2 / 2 * squares), !finite && !overflowed};
  }
};

/// Changes one register of the flat buffer: parameters by the optimizer's rule, statistics by their own change.
template <class Optimizer, class Lanes, class Stored, class Real>
struct Update {
  graph::FlatLayout layout;
  float l2;
  Real* values;
  Stored* rounded;
  const Real* gradients;
  Real* slots;
  const Decision<Optimizer>* decision;

  constexpr void operator()(Index item) const {
    using Value = typename Lanes::Value;
    if (!decision->apply) return;
    const Index i = item * Lanes::width;
    Value value = Lanes::load(values + i);
    const Value gradient = Lanes::load(gradients + i);
    if (i >= layout.trained) {
      Lanes::store(values + i, value + gradient);
      return;
    }
    Array<Value, Optimizer::slots> state;
    for (int s = 0; s < Optimizer::slots; ++s) state[s] = Lanes::load(slots + s * layout.trained + i);
    decision->rule(value, gradient * Value(decision->unscale) + value * Value(i < layout.weights ? l2 : 0.0F), state);
    for (int s = 0; s < Optimizer::slots; ++s) Lanes::store(slots + s * layout.trained + i, state[s]);
    Lanes::store(values + i, value);
    if constexpr (!std::same_as<Stored, Real>) Lanes::store(rounded + i, value);
  }
};

}  // namespace bodies
}  // namespace lockstep
