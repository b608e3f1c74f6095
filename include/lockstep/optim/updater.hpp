// Runs an optimizer on a back end, over a span of the flat buffer.
#pragma once

#include "lockstep/optim/decision.hpp"
#include "lockstep/runtime/kernel.hpp"

namespace lockstep {

template <class Stored, class Real>
struct UpdateAddresses {
  graph::FlatLayout layout;
  Real* values;
  Stored* rounded;
  const Real* gradients;
  Real* slots;
  const ops::StepState* step;
  bodies::Decision* decision;
};

/// Neighbouring variables that are updated alike.
struct UpdateSpan {
  Index begin = 0, end = 0;
  std::size_t group = 0;
  float limit = 0;  ///< of a gradient's magnitude; 0 for none
};

template <class B>
class Updater {
 public:
  using At = UpdateAddresses<typename B::Activation, typename B::Real>;

  virtual ~Updater() = default;
  /// The device memory that `prepare` fills and `update` reads.
  virtual Index bytes() const = 0;
  virtual void prepare(const At& at, std::byte* memory) = 0;
  virtual void update(const At& at, std::byte* memory, const UpdateSpan& span) = 0;
};

template <class B>
using UpdaterMaker = std::unique_ptr<Updater<B>>(B&, const std::any& optimizer);

namespace bodies {

template <class Optimizer>
struct Coefficients {
  decltype(Optimizer{}.rule(0, 1)) rule;
  float l2, kept;  ///< `kept` is what decoupled decay leaves of a weight
};

template <class Optimizer>
struct PrepareRule {
  Optimizer optimizer;
  const ops::StepState* step;
  const Decision* decision;
  Coefficients<Optimizer>* to;

  constexpr void operator()(Index /*only*/) const {
    if (!decision->apply) return;
    const double rate = optimizer.learning_rate * step->rate_factor;
    to->rule = optimizer.rule(rate, decision->counters.updates);
    to->l2 = static_cast<float>(optimizer.l2);
    to->kept = 1;
    if constexpr (requires { optimizer.weight_decay; })
      to->kept = static_cast<float>(1 - rate * optimizer.weight_decay);
  }
};

/// Changes one register of the flat buffer: parameters by the optimizer's rule, statistics by their own change.
template <class Optimizer, class Lanes, class Stored, class Real>
struct Update {
  UpdateAddresses<Stored, Real> at;
  UpdateSpan span;
  const Coefficients<Optimizer>* own;

  constexpr void operator()(Index item) const {
    using ops::select;
    using Value = typename Lanes::Value;
    if (!at.decision->apply) return;
    const Index i = span.begin + item * Lanes::width, trained = at.layout.trained;
    Value value = Lanes::load(at.values + i), gradient = Lanes::load(at.gradients + i);
    if (i >= trained) return Lanes::store(at.values + i, value + gradient);
    gradient = gradient * Value(at.decision->gain);
    if (span.limit > 0) {
      const Value high(span.limit), low(-span.limit);
      gradient = select(high < gradient, high, select(gradient < low, low, gradient));
    }
    if (i < at.layout.weights) gradient = gradient + value * Value(own->l2), value = value * Value(own->kept);
    Array<Value, Optimizer::slots> state;
    for (int s = 0; s < Optimizer::slots; ++s) state[s] = Lanes::load(at.slots + s * trained + i);
    own->rule(value, gradient, state);
    for (int s = 0; s < Optimizer::slots; ++s) Lanes::store(at.slots + s * trained + i, state[s]);
    Lanes::store(at.values + i, value);
    if constexpr (!std::same_as<Stored, Real>) Lanes::store(at.rounded + i, value);
  }
};

}  // namespace bodies

template <class B, class Optimizer>
class RuleUpdater final : public Updater<B> {
  using At = typename Updater<B>::At;
  using Own = bodies::Coefficients<Optimizer>;

 public:
  RuleUpdater(B& backend, const Optimizer& optimizer) : backend_(backend), optimizer_(optimizer) {}

  Index bytes() const override { return sizeof(Own); }
  void prepare(const At& at, std::byte* memory) override {
    backend_.for_each(1, bodies::PrepareRule<Optimizer>{optimizer_, at.step, at.decision, as<Own>(memory)});
  }
  void update(const At& at, std::byte* memory, const UpdateSpan& span) override {
    using Body = bodies::Update<Optimizer, typename B::Lanes, typename B::Activation, typename B::Real>;
    backend_.for_each((span.end - span.begin) / B::Lanes::width, Body{at, span, as<Own>(memory)});
  }

 private:
  B& backend_;
  Optimizer optimizer_;
};

}  // namespace lockstep
