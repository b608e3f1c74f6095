// Combines a replica's gradients with those of the other replicas, and of earlier steps.
#pragma once

#include "lockstep/core/bfloat16.hpp"
#include "lockstep/runtime/exchange.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/train/step_memory.hpp"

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
struct Gather {
  Real *gradients, *totals;
  const ops::StepState* step;
  bool closes;

  constexpr void operator()(Index item) const {
    using Value = typename Lanes::Value;
    const Index i = item * Lanes::width;
    const Value total =
        Lanes::load(totals + i) + Lanes::load(gradients + i) * Value(static_cast<float>(step->whole_batch));
    Lanes::store(totals + i, closes ? Value(0.0F) : total);
    if (closes) Lanes::store(gradients + i, total / Value(static_cast<float>(step->period_samples)));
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
class Combiner {
  using Real = typename B::Real;

 public:
  Combiner(B& backend, Exchange& exchange, const Combining& how, const graph::FlatLayout& layout, Partition& parts)
      : backend_(backend),
        exchange_(exchange),
        how_(how),
        layout_(layout),
        totals_(parts.take(how.accumulate > 1 ? bytes_of<Real>(layout.changing + bodies::first_metric) : 0)),
        wire_(parts.take(how.bfloat16_wire ? bytes_of<std::uint16_t>(layout.weights) : 0)) {}

  /// `memory` holds the parts. A step `closes` a period if it is the last of it.
  void begin(std::byte* memory, Real* gradients, const ops::StepState* step, bool closes) {
    memory_ = memory, gradients_ = gradients, step_ = step, closes_ = closes;
    unsent_ = layout_.weights;
  }

  /// Says that the weights' gradients from `offset` on have been issued.
  void ready_from(Index offset) {
    if (offset >= unsent_ || bytes_of<Real>(unsent_ - offset) < how_.bucket_bytes) return;
    send_weights(offset);
  }

  void finish() {
    send_weights(0);
    gather(layout_.weights, layout_.changing + bodies::first_metric);
    const Index first = sends() ? layout_.weights : layout_.changing + bodies::first_metric;
    exchange_.sum({gradients_ + first, layout_.changing + bodies::metrics_size - first});
    if (sends() && how_.bfloat16_wire) backend_.for_each(layout_.weights, bodies::Widen<Real>{wire(), gradients_});
  }

  void average(Real* values, Index count, int replicas) {
    exchange_.sum({values, count});
    backend_.for_each(count, bodies::Divide<Real>{values, static_cast<Real>(replicas)});
  }

 private:
  bool sends() const { return closes_ && how_.average_every == 0; }
  std::uint16_t* wire() const { return as<std::uint16_t>(memory_, wire_); }

  void gather(Index begin, Index end) {
    if (how_.accumulate == 1) return;
    backend_.for_each((end - begin) / B::Lanes::width,
                      bodies::Gather<typename B::Lanes, Real>{gradients_ + begin, as<Real>(memory_, totals_) + begin,
                                                              step_, closes_});
  }

  void send_weights(Index begin) {
    const Index end = std::exchange(unsent_, begin);
    if (begin == end) return;
    backend_.join();
    gather(begin, end);
    if (!sends()) return;
    if (how_.bfloat16_wire) backend_.for_each(end - begin, bodies::Narrow<Real>{gradients_ + begin, wire() + begin});
    exchange_.start(how_.bfloat16_wire ? Message{wire() + begin, end - begin, Message::Type::bfloat16}
                                       : Message{gradients_ + begin, end - begin});
  }

  B& backend_;
  Exchange& exchange_;
  Combining how_;
  graph::FlatLayout layout_;
  Index totals_, wire_;  // offsets in `memory_`
  std::byte* memory_ = nullptr;
  Real* gradients_ = nullptr;
  const ops::StepState* step_ = nullptr;
  bool closes_ = true;
  Index unsent_ = 0;
};

}  // namespace lockstep
