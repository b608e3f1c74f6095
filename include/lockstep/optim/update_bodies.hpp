// The parts of an update that all optimizers share: the decision to make it, and the moving average.
#pragma once

#include "lockstep/optim/updater.hpp"

namespace lockstep::bodies {

struct DecisionRules {
  float max_norm;  ///< 0 for none
  bool scales_loss;
  bool updates;  ///< if not, the gradients are still being accumulated, and only the loss is judged
  int losses;
  Array<float, ops::max_losses> loss_weights;
};

/// Looks at every gradient of a span; after the last span it decides whether to update, and reports.
/// An item is `Width` consecutive elements.
template <class Wide, class Stored, class Real, int Width>
struct Decide : OverItems<Real> {
  static constexpr int steps_before_doubling = 2000;

  UpdateAddresses<Stored, Real> at;
  DecisionRules rules;
  Index begin;
  float l2;
  bool last;

  constexpr void operator()(int /*channel*/, int item, ops::Sums<Real>& sums) const {
    const Index first = begin + Index{item} * Width;
    // A gradient times zero is NaN unless it is finite.
    sums.first += squares(at.gradients + first, rules.max_norm > 0 && first < at.layout.trained ? 1 : 0);
    if (l2 > 0 && first < at.layout.weights) sums.second += squares(at.values + first, 1);
  }

  constexpr void finish(int /*channel*/, double gradients, double weights) const {
    Decision& decision = *at.decision;
    decision.gradient_squares = (begin == 0 ? 0 : decision.gradient_squares) + gradients;
    decision.regularisation = (begin == 0 ? 0 : decision.regularisation) + l2 / 2 * weights;
    if (last) decide(decision);
  }

 private:
  static constexpr Real squares(const Real* from, float factor) {
    using ops::sum;
    using Value = typename Wide::Value;
    Value total(0.0F);
    for (int i = 0; i < Width; i += Wide::width) total += Wide::load(from + i) * (Wide::load(from + i) * Value(factor));
    return sum(total);
  }

  constexpr double metric(Index which) const { return at.gradients[at.layout.changing + which]; }
  /// A batch in which no row counts has a loss and gradients of zero.
  constexpr double per(Index weight, double total) const {
    return metric(weight) == 0 ? total * 0 : total / metric(weight);
  }

  constexpr void decide(Decision& decision) const {
    UpdateCounters& counters = decision.counters;
    StepReport& report = *static_cast<StepReport*>(at.step->report);
    float loss = 0;
    for (int t = 0; t < rules.losses; ++t) {
      const Index own = t * metrics_per_loss;
      const auto mean = static_cast<float>(per(own + loss_weight, metric(own + weighted_loss)));
      report.losses[t] = mean;
      report.accuracies[t] = static_cast<float>(per(own + counted_rows, metric(own + correct_rows)));
      loss += rules.loss_weights[t] * mean;
    }
    const bool finite = rules.updates ? decision.gradient_squares * 0 == 0 : loss * 0 == 0;
    const bool overflowed = !finite && loss * 0 == 0 && counters.loss_scale > 1;
    const double gain = per(gradient_weight, 1 / counters.loss_scale),
                 norm = gain * ops::sqrt(decision.gradient_squares);
    decision.gain = static_cast<float>(norm > rules.max_norm ? gain * rules.max_norm / norm : gain);
    decision.apply = finite && rules.updates;
    if (decision.apply) ++counters.updates;
    if (overflowed || (rules.scales_loss && decision.apply && ++counters.clean_steps == steps_before_doubling)) {
      counters.loss_scale *= overflowed ? 0.5F : 2.0F;
      counters.clean_steps = 0;
    }
    report.loss = loss;
    report.regularisation = static_cast<float>(decision.regularisation);
    report.failed = !finite && !overflowed;
  }
};

/// The average starts as the weights after the first update.
template <class Lanes, class Real>
struct Follow {
  const Real* values;
  Real* average;
  const Decision* decision;
  double decay;

  constexpr void operator()(Index item) const {
    using Value = typename Lanes::Value;
    if (!decision->apply) return;
    const Index i = item * Lanes::width, n = decision->counters.updates;
    const Value gain(n == 1 ? 1 : std::max(static_cast<float>(1 - decay), 9 / static_cast<float>(10 + n)));
    Lanes::store(average + i, Lanes::load(average + i) + gain * (Lanes::load(values + i) - Lanes::load(average + i)));
  }
};

/// Exchanges the weights and their average, or makes the average start again from the weights.
template <class Real>
struct SwapAverage {
  Real *values, *average;
  const Decision* decision;
  bool restarts;

  constexpr void operator()(Index i) const {
    if (decision->counters.updates == 0) return;
    const Real value = values[i];
    if (!restarts) values[i] = average[i];
    average[i] = value;
  }
};

}  // namespace lockstep::bodies
