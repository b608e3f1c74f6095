// The maths of everything that is fused after a convolution, for one register of channels:
//
//   u = before(raw + bias)     v = (u - mean) * scale + shift     output = max_pool(after(v))
//
// Every stage is monotone, so a window's winner is its largest raw value, or its smallest where the scale is
// negative. The winner is picked first, and the rest is computed for the winners alone. Without a pool, `after` may be
// any activation.
#pragma once

#include <limits>

#include "lockstep/ops/activation.hpp"
#include "lockstep/ops/batch_norm.hpp"
#include "lockstep/ops/pool.hpp"
#include "lockstep/ops/pool_taps.hpp"

namespace lockstep::ops {

/// The sizes and addresses of one epilogue. A stage that is absent has null addresses.
template <class Stored>
struct EpilogueArguments {
  int channels = 0;
  int pitch = 0;  ///< elements from one position to the next in `raw`, `raw_gradient`, `picked` and `winners`
  Activation before{}, after{};
  BatchNorm norm{};
  PoolTaps taps{};
  Index count = 0;       ///< positions, if the norm uses the batch's statistics; else 0
  PaddedAxis padding{};  ///< in positions; the statistics leave the padding out

  const Stored* raw = nullptr;
  Stored* raw_gradient = nullptr;
  Stored* picked = nullptr;        ///< each window's winning raw value
  Stored* winners = nullptr;       ///< each window's winning tap, kept where windows do not tile
  const Stored* addend = nullptr;  ///< a shortcut, which joins v; never before a pool
  Stored* output = nullptr;
  const Stored* output_gradient = nullptr;

  const float* bias = nullptr;
  float* bias_gradient = nullptr;
  Array<const float*, BatchNorm::variable_count> norm_variables{};
  Array<float*, BatchNorm::variable_count> norm_gradients{};
  // For each channel. Through the statistics, u's gradient gains (u - mean) * slope + offset.
  float *mean = nullptr, *variance = nullptr, *slope = nullptr, *offset = nullptr;
  /// If the norm is synchronised, what the replicas add up: two numbers for each channel, then the count.
  double* shared = nullptr;
  const StepState* step = nullptr;

  /// The values of each channel that the statistics cover: on this replica, and on all that share them.
  constexpr double own_count() const { return static_cast<double>(padding.count_real(*step, count)); }
  constexpr double whole_count() const { return shared ? shared[Index{2} * channels] : own_count(); }
  constexpr bool is_padding(int position) const { return padding && padding.is_padding(*step, position); }

  constexpr void set_statistics(int channel, double new_mean, double new_variance) const {
    mean[channel] = static_cast<float>(new_mean);
    variance[channel] = static_cast<float>(new_variance < 0 ? 0 : new_variance);
  }

  /// Takes the sums of v's gradient g, and of g (u - mean).
  constexpr void set_feedback(int channel, double gradients, double products) const {
    const double inverse = norm.inverse_deviation(variance[channel]);
    const double scale =
        step->share > 0 ? norm_variables[BatchNorm::scale][channel] * inverse / std::max(whole_count(), 1.0) : 0;
    slope[channel] = static_cast<float>(-scale * inverse * inverse * products);
    offset[channel] = static_cast<float>(-scale * gradients);
  }
};

/// `Whole` promises that the channels fill their registers, and `Simple` that `after` is a simple activation.
template <class LaneType, class Stored, bool Whole, bool Simple = true>
struct Epilogue : EpilogueArguments<Stored> {
  using Lanes = LaneType;
  using Value = typename Lanes::Value;

  struct Channel {
    int first, count, raw_count;
    Value bias, mean, scale, shift, sign, slope, offset;
  };

  static constexpr bool has_any_activation = !Simple;

  constexpr Channel prepare(int first) const {
    const int count = std::min(int{Lanes::width}, this->channels - first);
    const auto read = [&](const float* values, float absent) {
      return values ? load(values + first, count) : Value(absent);
    };
    const bool normalises = this->norm_variables[BatchNorm::shift] != nullptr, measured = this->count > 0;
    const Value gamma = read(this->norm_variables[BatchNorm::scale], 1);
    const Value variance = read(measured ? this->variance : this->norm_variables[BatchNorm::running_variance], 1);
    return {.first = first,
            .count = count,
            .raw_count = std::min(int{Lanes::width}, this->pitch - first),
            .bias = read(this->bias, 0),
            .mean = read(measured ? this->mean : this->norm_variables[BatchNorm::running_mean], 0),
            .scale = normalises ? gamma / sqrt(variance + Value(static_cast<float>(this->norm.epsilon))) : gamma,
            .shift = read(this->norm_variables[BatchNorm::shift], 0),
            .sign = select(gamma < Value(0.0F), Value(-1.0F), Value(1.0F)),
            .slope = read(measured ? this->slope : nullptr, 0),
            .offset = read(measured ? this->offset : nullptr, 0)};
  }

  constexpr Value u(const Channel& c, const Value& raw) const {
    return this->before.template forward<true>(raw + c.bias);
  }
  constexpr Value v(const Channel& c, const Value& raw) const { return (u(c, raw) - c.mean) * c.scale + c.shift; }

  /// From the gradient that reaches `after(v)` to that of v.
  constexpr Value v_gradient(const Channel& c, const Value& raw, const Value& upstream) const {
    return this->after.is_identity() ? upstream : this->after.template backward<Simple>(v(c, raw), upstream);
  }

  /// Finishes one position's gradient from v's, stores it, and adds it to the bias's.
  constexpr void store_gradient(const Channel& c, int position, const Value& raw, const Value& from_v,
                                Sums<Value>& sums) const {
    Value from_u = from_v * c.scale;
    if (!this->is_padding(position)) from_u += (u(c, raw) - c.mean) * c.slope + c.offset;
    const Value gradient = this->before.template backward<true>(raw + c.bias, from_u);
    store_raw(this->raw_gradient, c, position, gradient);
    sums.first += gradient;
  }

  /// Calls `visit(tap, position, raw)` for each tap of a window that is not padding.
  constexpr void for_each_tap(const Channel& c, const PoolTaps::Place& place, auto visit) const {
    constexpr int together = Lanes::loads_in_flight;
    for (int first = 0; first < this->taps.count(); first += together) {
      Array<Value, together> values;
      for (int k = 0; k < together; ++k) {
        if (together == 1 && !place.has(first)) break;
        const int position = place.has(first + k) ? place.corner + this->taps.offset(first + k) : place.anchor;
        values[k] = load_raw(this->raw, c, position);
      }
      for (int k = 0; k < together; ++k) {
        if (place.has(first + k)) visit(first + k, place.corner + this->taps.offset(first + k), values[k]);
      }
    }
  }

  struct Winner {
    Value raw, tap;
  };

  /// Finds a window's winner, and shows each position and raw value to `see`.
  constexpr Winner pick(const Channel& c, const PoolTaps::Place& place, auto see) const {
    Value best(-std::numeric_limits<float>::infinity()), best_tap(0.0F);
    for_each_tap(c, place, [&](int tap, int position, const Value& raw) {
      see(position, raw);
      const Value key = raw * c.sign;
      const auto wins = beats(key, best);
      best = select(wins, key, best);
      best_tap = select(wins, Value(static_cast<float>(tap)), best_tap);
    });
    return {best * c.sign, best_tap};
  }

  constexpr Value load_raw(const Stored* from, const Channel& c, int position) const {
    return load(from + Index{position} * this->pitch + c.first, c.raw_count);
  }
  constexpr void store_raw(Stored* to, const Channel& c, int position, const Value& value) const {
    store(to + Index{position} * this->pitch + c.first, value, c.raw_count);
  }
  constexpr Value load_upstream(const Channel& c, int position) const {
    return load(this->output_gradient + Index{position} * this->channels + c.first, c.count);
  }
  constexpr void store_output(const Channel& c, int position, const Value& raw) const {
    const Index i = Index{position} * this->channels + c.first;
    store(this->output + i,
          this->after.template forward<Simple>(this->addend ? v(c, raw) + load(this->addend + i, c.count) : v(c, raw)),
          c.count);
  }

 private:
  static constexpr Value load(const auto* from, int count) {
    return Whole ? Lanes::load(from) : Lanes::load(from, count);
  }
  static constexpr void store(Stored* to, const Value& value, int count) {
    Whole ? Lanes::store(to, value) : Lanes::store(to, value, count);
  }
};

}  // namespace lockstep::ops
