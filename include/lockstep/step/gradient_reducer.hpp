// Combines a replica's gradients with those of the other replicas, and of earlier steps.
#pragma once

#include "lockstep/core/bfloat16.hpp"
#include "lockstep/loss/metrics.hpp"
#include "lockstep/runtime/collective.hpp"
#include "lockstep/runtime/kernel.hpp"

namespace lockstep {

/// What replicas send each other, and when. By default: float32 gradients, at every step.
struct Combining {
  bool bfloat16_wire = false;  ///< send the weights' gradients at half the size
  Index accumulate = 1;        ///< update once in so many steps, from all their samples
  /// If above 0, replicas update on their own, and average their variables and optimizer state once in so many steps.
  Index average_every = 0;
  Index bucket_bytes = Index{16} << 20;  ///< gradients are sent once so many are ready

  /// The steps from one exchange of gradients or weights to the next.
  Index period() const { return std::max(accumulate, average_every); }
};

namespace bodies {
/// Adds a step's gradient to the total, by its number of samples. The last step of a period takes the mean out.
template <class Lanes, class Real>
struct Accumulate {
  Real *gradients, *totals;
  const ops::StepState* step;
  bool ends_period;

  constexpr void operator()(Index item) const {
    using Value = typename Lanes::Value;
    const Index i = item * Lanes::width;
    const Value total =
        Lanes::load(totals + i) + Lanes::load(gradients + i) * Value(static_cast<float>(step->whole_batch));
    Lanes::store(totals + i, ends_period ? Value(0.0F) : total);
    if (ends_period) Lanes::store(gradients + i, total / Value(static_cast<float>(step->period_samples)));
  }
};

template <class Real>
struct Narrow {
  const Real* from;
  std::uint16_t* to;
  constexpr void operator()(Index i) const { to[i] = to_bfloat16(static_cast<float>(from[i])); }
};

template <class Real>
struct Widen {
  const std::uint16_t* from;
  Real* to;
  constexpr void operator()(Index i) const { to[i] = from_bfloat16(from[i]); }
};

template <class Real>
struct Divide {
  Real* values;
  Real divisor;
  constexpr void operator()(Index i) const { values[i] /= divisor; }
};
}  // namespace bodies

/// The weights lie in layer order, so the backward pass finishes their gradients from the end of that region to its
/// start. Biases, statistics and metrics go last, together.
template <class B>
class GradientReducer {
  using Real = typename B::Real;

 public:
  /// Without a `collective` it only accumulates.
  GradientReducer(B& backend, Collective* collective, const Combining& how, const graph::FlatLayout& layout,
                  Partition& parts)
      : backend_(backend),
        collective_(collective),
        how_(how),
        layout_(layout),
        totals_(parts.take(how.accumulate > 1 ? bytes_of<Real>(layout.changing + bodies::first_metric) : 0)),
        wire_(parts.take(how.bfloat16_wire ? bytes_of<std::uint16_t>(layout.weights) : 0)) {}

  /// `memory` holds the parts that the constructor has taken.
  void begin(std::byte* memory, Real* gradients, const ops::StepState* step, bool ends_period) {
    memory_ = memory, gradients_ = gradients, step_ = step, ends_period_ = ends_period;
    unsent_ = layout_.weights;
  }

  /// Says that the weights' gradients from `offset` on have been issued.
  void ready_from(Index offset) {
    if (offset >= unsent_ || bytes_of<Real>(unsent_ - offset) < how_.bucket_bytes) return;
    send_weights(offset);
  }

  void finish() {
    send_weights(0);
    add_to_totals(layout_.weights, layout_.changing + bodies::first_metric);
    if (!collective_) return;
    const Index first = sends() ? layout_.weights : layout_.changing + bodies::first_metric;
    collective_->sum(Message::of(gradients_ + first, layout_.changing + bodies::metrics_size - first));
    if (sends() && how_.bfloat16_wire) backend_.for_each(layout_.weights, bodies::Widen<Real>{wire(), gradients_});
  }

  void average(Real* values, Index count, int replicas) {
    collective_->sum(Message::of(values, count));
    backend_.for_each(count, bodies::Divide<Real>{values, static_cast<Real>(replicas)});
  }

 private:
  bool sends() const { return collective_ && ends_period_ && how_.average_every == 0; }
  std::uint16_t* wire() const { return as<std::uint16_t>(memory_, wire_); }

  void add_to_totals(Index begin, Index end) {
    if (how_.accumulate == 1) return;
    backend_.for_each((end - begin) / B::Lanes::width,
                      bodies::Accumulate<typename B::Lanes, Real>{
                          gradients_ + begin, as<Real>(memory_, totals_) + begin, step_, ends_period_});
  }

  void send_weights(Index begin) {
    const Index end = std::exchange(unsent_, begin);
    if (begin == end) return;
    backend_.join();
    add_to_totals(begin, end);
    if (!sends()) return;
    if (how_.bfloat16_wire) backend_.for_each(end - begin, bodies::Narrow<Real>{gradients_ + begin, wire() + begin});
    collective_->start(how_.bfloat16_wire ? Message{wire() + begin, end - begin, Message::Type::bfloat16}
                                          : Message::of(gradients_ + begin, end - begin));
  }

  B& backend_;
  Collective* collective_;
  Combining how_;
  graph::FlatLayout layout_;
  Index totals_, wire_;  // offsets in `memory_`
  std::byte* memory_ = nullptr;
  Real* gradients_ = nullptr;
  const ops::StepState* step_ = nullptr;
  bool ends_period_ = true;
  Index unsent_ = 0;
};

}  // namespace lockstep
