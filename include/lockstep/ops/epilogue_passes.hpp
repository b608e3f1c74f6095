// The passes over memory that an epilogue is made of. A back end's `reduce` runs each over positions and channels:
//
//   locate(position)            whatever the channels of one position share
//   prepare(first_channel)      whatever the positions of one register of channels share
//   (channel, place, sums)      the work
//   finish(channel, sum, sum)   for each channel, with the totals; only if `wants_sums()`
#pragma once

#include "lockstep/ops/epilogue.hpp"
#include "lockstep/ops/pivot.hpp"

namespace lockstep::ops {

/// A window's number and where it lies.
struct PoolPlace {
  int output;
  PoolTaps::Place window;
};

/// Takes the batch's statistics of u. The sums are of deviations from a `pivot`, so that a large
/// mean does not cancel the variance.
template <class E>
struct Measure : E {
  using Value = typename E::Value;
  struct Channel : E::Channel {
    Value pivot;
  };

  static constexpr int locate(int position) { return position; }
  constexpr Channel prepare(int first) const {
    const auto c = E::prepare(first);
    return {c, this->u(c, raw_pivot([&](int position) { return this->load_raw(this->raw, c, position); }))};
  }
  constexpr void operator()(const Channel& c, int position, Sums<Value>& sums) const {
    add(c, position, this->load_raw(this->raw, c, position), sums);
  }

  static constexpr bool wants_sums() { return true; }
  constexpr void finish(int channel, double deviations, double squares) const {
    const float raw =
        raw_pivot([&](Index position) { return static_cast<float>(this->raw[position * this->pitch + channel]); });
    const float centre = this->before.template forward<true>(raw + (this->bias ? this->bias[channel] : 0));
    const double count = this->own_count(), shift = deviations / std::max(count, 1.0);
    const double mean = centre + shift, variance = squares / std::max(count, 1.0) - shift * shift;
    if (!this->shared) return this->set_statistics(channel, mean, variance);
    const double counted = this->step->share > 0 ? count : 0;
    this->shared[2 * channel] = counted * mean;
    this->shared[2 * channel + 1] = counted * (variance + mean * mean);
    if (channel == 0) this->shared[2 * this->channels] = counted;
  }

 protected:
  /// A position in the padding is moved back to its sample's first step.
  constexpr auto raw_pivot(auto load) const {
    return pivot(this->count, [&](Index position) {
      const PaddedAxis& axis = this->padding;
      if (this->is_padding(static_cast<int>(position))) position -= position / axis.stride % axis.extent * axis.stride;
      return load(static_cast<int>(position));
    });
  }

  constexpr void add(const Channel& c, int position, const Value& raw, Sums<Value>& sums) const {
    if (this->is_padding(position)) return;
    const Value deviation = this->u(c, raw) - c.pivot;
    sums.first += deviation;
    sums.second += deviation * deviation;
  }
};

/// Measures and picks in one read, where windows tile.
template <class E>
struct MeasureAndPick : Measure<E> {
  constexpr PoolPlace locate(int position) const { return {position, this->taps.locate(position)}; }
  constexpr void operator()(const auto& c, const PoolPlace& place, auto& sums) const {
    const auto winner =
        this->pick(c, place.window, [&](int position, const auto& raw) { this->add(c, position, raw, sums); });
    this->store_raw(this->picked, c, place.output, winner.raw);
  }
};

/// Picks and writes the output, once the statistics are known.
template <class E>
struct PickAndActivate : E {
  constexpr PoolPlace locate(int position) const { return {position, this->taps.locate(position)}; }
  constexpr void operator()(const auto& c, const PoolPlace& place, auto& /*sums*/) const {
    const auto winner = this->pick(c, place.window, [](int /*position*/, const auto& /*raw*/) {});
    if (this->picked) this->store_raw(this->picked, c, place.output, winner.raw);
    if (this->winners) this->store_raw(this->winners, c, place.output, winner.tap);
    this->store_output(c, place.output, winner.raw);
  }
};

/// Writes the output from the picked values, or from all where there is no pool.
template <class E>
struct Activate : E {
  static constexpr int locate(int position) { return position; }
  constexpr void operator()(const auto& c, int position, auto& /*sums*/) const {
    this->store_output(c, position, this->load_raw(this->picked ? this->picked : this->raw, c, position));
  }
};

/// Finds the norm's gradients. Only winners have a gradient at v, so this reads nothing else.
template <class E>
struct NormGradient : E {
  static constexpr int locate(int position) { return position; }
  constexpr void operator()(const auto& c, int position, auto& sums) const {
    const auto raw = this->load_raw(this->picked ? this->picked : this->raw, c, position);
    const auto gradient = this->v_gradient(c, raw, this->load_upstream(c, position));
    sums.first += gradient;
    sums.second += gradient * (this->u(c, raw) - c.mean);
  }

  static constexpr bool wants_sums() { return true; }
  constexpr void finish(int channel, double gradients, double products) const {
    const auto variable = [&](int which) { return this->norm_variables[which][channel]; };
    const auto set = [&](int which, double value) {
      if (this->norm_gradients[which]) this->norm_gradients[which][channel] = static_cast<float>(value);
    };
    const bool measured = this->count > 0;
    const double count = measured ? this->whole_count() : 0, share = count > 1 ? this->step->share : 0;
    const double mean = measured ? this->mean[channel] : 0;
    const double variance = measured ? this->variance[channel] : variable(BatchNorm::running_variance);
    set(BatchNorm::scale, products * this->norm.inverse_deviation(variance));
    set(BatchNorm::shift, gradients);
    set(BatchNorm::running_mean, share * this->norm.mean_change(variable(BatchNorm::running_mean), mean));
    set(BatchNorm::running_variance,
        share * this->norm.variance_change(variable(BatchNorm::running_variance), variance, count));
    if (channel == 0) set(BatchNorm::batches, share);
    if (!measured) return;
    if (this->bias_gradient && this->before.is_identity()) this->bias_gradient[channel] = 0;
    if (!this->shared) return this->set_feedback(channel, gradients, products);
    this->shared[2 * channel] = gradients;
    this->shared[2 * channel + 1] = products;
  }
};

/// Ends `Measure` or `NormGradient` for one channel, once the replicas have added up what they share.
template <class Stored>
struct AdoptShared : EpilogueArguments<Stored> {
  bool forward;
  constexpr void operator()(Index i) const {
    const double first = this->shared[2 * i], second = this->shared[2 * i + 1];
    const auto channel = static_cast<int>(i);
    if (!forward) return this->set_feedback(channel, first, second);
    const double count = std::max(this->whole_count(), 1.0), mean = first / count;
    this->set_statistics(channel, mean, second / count - mean * mean);
  }
};

/// The three ways to write the raw gradient all sum it for the bias, unless the batch's mean cancels the bias.
template <class E>
struct RawGradient : E {
  constexpr bool wants_sums() const { return this->bias_gradient && !(this->count > 0 && this->before.is_identity()); }
  constexpr void finish(int channel, double total, double /*unused*/) const {
    this->bias_gradient[channel] = static_cast<float>(total);
  }
};

template <class E>
struct UnpooledGradient : RawGradient<E> {
  static constexpr int locate(int position) { return position; }
  constexpr void operator()(const auto& c, int position, auto& sums) const {
    const auto raw = this->load_raw(this->raw, c, position);
    this->store_gradient(c, position, raw, this->v_gradient(c, raw, this->load_upstream(c, position)), sums);
  }
};

/// Goes window by window. Picking again costs less than reading a stored winner.
template <class E>
struct TiledGradient : RawGradient<E> {
  using Value = typename E::Value;
  constexpr PoolPlace locate(int position) const { return {position, this->taps.locate(position)}; }
  constexpr void operator()(const auto& c, const PoolPlace& place, auto& sums) const {
    const Value upstream = this->load_upstream(c, place.output);
    const auto winner = this->pick(c, place.window, [](int /*position*/, const Value& /*raw*/) {});
    const Value gradient = this->v_gradient(c, winner.raw, upstream);
    this->for_each_tap(c, place.window, [&](int tap, int position, const Value& raw) {
      const Value own = select(winner.tap == Value(static_cast<float>(tap)), gradient, Value(0.0F));
      this->store_gradient(c, position, raw, own, sums);
    });
  }
};

/// Goes input by input, gathering from the windows that it won.
template <class E>
struct GatheredGradient : RawGradient<E> {
  using Value = typename E::Value;
  static constexpr bool lists = requires { requires E::Lanes::shares_places; };
  struct Place {
    int input;
    std::conditional_t<lists, PoolTaps::ReaderList, PoolTaps::Readers> readers;
  };

  constexpr Place locate(int position) const {
    if constexpr (lists) {
      return {position, this->taps.list(this->taps.readers(position))};
    } else {
      return {position, this->taps.readers(position)};
    }
  }
  constexpr void operator()(const auto& c, const Place& place, auto& sums) const {
    const Value raw = this->load_raw(this->raw, c, place.input);
    Value upstream(0.0F);
    this->taps.for_each(place.readers, [&](int tap, int output) {
      const auto won = this->load_raw(this->winners, c, output) == Value(static_cast<float>(tap));
      upstream += select(won, this->load_upstream(c, output), Value(0.0F));
    });
    this->store_gradient(c, place.input, raw, this->v_gradient(c, raw, upstream), sums);
  }
};

}  // namespace lockstep::ops
