// Normalises each group of a row's channels over all its positions, then scales and shifts each channel.
#pragma once

#include "lockstep/ops/channel_sums.hpp"
#include "lockstep/ops/pivot.hpp"

namespace lockstep::ops {

/// The variables that `GroupNorm` and `LayerNorm` have in common.
struct RowNorm {
  static constexpr bool vectorised_on_cpu = true;
  enum Variable { scale, shift };

  double epsilon = 1e-5;

  constexpr Dims declare(Declaration& declaration, bool shifts = true) const {
    declaration.require(declaration.inputs[0].rank() > 0, problem::wrong_number_of_axes);
    const Dims channels{declaration.inputs[0].channels()};
    declaration.add({"weight", channels, Role::bias, Initializer::constant(1)});
    if (shifts) declaration.add({"bias", channels, Role::bias, Initializer::constant(0)});
    return declaration.inputs[0];
  }
};

struct GroupNorm : RowNorm {
  static constexpr std::string_view name = "GroupNorm";

  int groups = 1;

  constexpr Dims declare(Declaration& declaration) const {
    const Index channels = declaration.inputs[0].channels();
    declaration.require(groups > 0 && (channels == Dynamic || channels % groups == 0),
                        problem::groups_must_divide_channels);
    return RowNorm::declare(declaration);
  }

  // Saved for each row and channel. Through the statistics, the input's gradient gains (x - mean) * slope + offset.
  enum Table { mean, inverse_deviation, slope, offset, tables };
  constexpr Index saved_size(const auto& c) const { return sums(c).size() + c.rows * tables * channels(c); }

  struct ChoosePivots {};
  struct SumInputs {};
  struct Measure {};
  struct Normalise {};
  struct SumGradients {};
  struct Feedback {};
  struct Propagate {};

  void forward(const auto& c, auto run) const {
    run(ChoosePivots{}, {.groups = c.rows, .lanes = c.lanes(c.output_shape.channels())});
    run(SumInputs{}, sums(c).sweep());
    run(Measure{}, {.groups = c.rows * groups});
    run(Normalise{}, sums(c).sweep());
  }
  void backward(const auto& c, auto run) const {
    run(SumGradients{}, sums(c).sweep());
    if (!c.results.input_gradients[0]) return;
    run(Feedback{}, {.groups = c.rows * groups});
    run(Propagate{}, sums(c).sweep());
  }

  /// Until `Measure`, the table of means holds each channel's `pivot`.
  constexpr void step(const auto& c, ChoosePivots /*stage*/, Index row, int /*step*/, int lane) const {
    const Index registers = c.output_shape.channels(), positions = c.output_shape.positions();
    for (Index k = lane; k < c.lane_end(lane, registers); ++k) {
      c.store(table(c, row, mean), k, pivot(positions, [&](Index position) {
                return c.inputs[0][(row * positions + position) * registers + k];
              }));
    }
  }

  /// The sums are of deviations from the pivots, so that a large mean does not cancel the variance.
  constexpr void step(const auto& c, SumInputs /*stage*/, Index run, int /*step*/, int lane) const {
    const auto own = tables_of(c, run);
    sums(c).take(run, lane, [&](auto& totals, Index k, Index position) {
      const auto deviation = c.inputs[0][position * c.output_shape.channels() + k] - own(mean, k);
      totals.first += deviation;
      totals.second += deviation * deviation;
    });
  }

  template <class Context, class Real = typename Context::Real>
  constexpr void step(const Context& c, Measure /*stage*/, Index item, int /*step*/, int /*lane*/) const {
    const Index row = item / groups, size = channels(c) / groups, first = item % groups * size;
    const double origin = table(c, row, mean)[first];
    double total = 0, squares = 0;  // about `origin`
    for (Index k = first; k < first + size; ++k) {
      const double gap = table(c, row, mean)[k] - origin, own = average(c, 0, row, k);
      total += own + gap;
      squares += average(c, 1, row, k) + gap * (2 * own + gap);
    }
    const double centre = total / static_cast<double>(size),
                 variance = squares / static_cast<double>(size) - centre * centre;
    const auto inverse = static_cast<Real>(1 / sqrt((variance < 0 ? 0 : variance) + epsilon));
    for (Index k = first; k < first + size; ++k) {
      table(c, row, mean)[k] = static_cast<Real>(origin + centre);
      table(c, row, inverse_deviation)[k] = inverse;
    }
  }

  constexpr void step(const auto& c, Normalise /*stage*/, Index run, int /*step*/, int lane) const {
    const Index registers = c.output_shape.channels();
    const auto own = tables_of(c, run);
    sums(c).walk(run, lane, [&](Index k, Index first, Index end) {
      const auto centre = own(mean, k), gain = own(inverse_deviation, k) * c.load(c.variables[scale], k);
      const auto added = c.load(c.variables[shift], k);
      for (Index i = first * registers + k; i < end * registers; i += registers) {
        c.store(c.results.output, i, (c.inputs[0][i] - centre) * gain + added);
      }
    });
  }

  /// With g the output's gradient and n the normalised input, the sums are of g n and g.
  constexpr void step(const auto& c, SumGradients /*stage*/, Index run, int /*step*/, int lane) const {
    const auto own = tables_of(c, run);
    sums(c).take(run, lane, [&](auto& totals, Index k, Index position) {
      const Index i = position * c.output_shape.channels() + k;
      totals.first += c.output_gradient[i] * (c.inputs[0][i] - own(mean, k)) * own(inverse_deviation, k);
      totals.second += c.output_gradient[i];
    });
  }

  template <class Context, class Real = typename Context::Real>
  constexpr void step(const Context& c, Feedback /*stage*/, Index item, int /*step*/, int /*lane*/) const {
    const Index row = item / groups, size = channels(c) / groups, first = item % groups * size;
    const double inverse = table(c, row, inverse_deviation)[first], part = -inverse / static_cast<double>(size);
    double products = 0, gradients = 0;
    for (Index k = first; k < first + size; ++k) {
      products += c.variables[scale][k] * average(c, scale, row, k);
      gradients += c.variables[scale][k] * average(c, shift, row, k);
    }
    for (Index k = first; k < first + size; ++k) {
      table(c, row, slope)[k] = static_cast<Real>(part * products * inverse);
      table(c, row, offset)[k] = static_cast<Real>(part * gradients);
    }
  }

  constexpr void step(const auto& c, Propagate /*stage*/, Index run, int /*step*/, int lane) const {
    const Index registers = c.output_shape.channels();
    const auto own = tables_of(c, run);
    sums(c).walk(run, lane, [&](Index k, Index first, Index end) {
      const auto centre = own(mean, k), gain = own(inverse_deviation, k) * c.load(c.variables[scale], k);
      const auto tilt = own(slope, k), added = own(offset, k);
      for (Index i = first * registers + k; i < end * registers; i += registers) {
        c.store(c.results.input_gradients[0], i,
                c.output_gradient[i] * gain + (c.inputs[0][i] - centre) * tilt + added);
      }
    });
  }

  constexpr double variable_gradient(const auto& c, int variable, Index channel) const {
    return sums(c).total(variable, channel, 0, c.rows);
  }

 private:
  template <class Context>
  static constexpr Index channels(const Context& c) {
    return c.output_shape.channels() * Context::Lanes::width;
  }
  template <class Context>
  static constexpr ChannelSums<Context> sums(const Context& c) {
    return {c, c.rows, c.output_shape.positions()};
  }
  static constexpr double average(const auto& c, int which, Index row, Index channel) {
    return sums(c).total(which, channel, row, row + 1) / static_cast<double>(c.output_shape.positions());
  }
  static constexpr auto* table(const auto& c, Index row, int which) {
    return c.saved + sums(c).size() + (row * tables + which) * channels(c);
  }
  /// Gives `(table, register)` of the row that a run lies in.
  static constexpr auto tables_of(const auto& c, Index run) {
    return [&c, first = table(c, run / sums(c).runs, 0), registers = c.output_shape.channels()](int which, Index k) {
      return c.load(first, which * registers + k);
    };
  }
};

}  // namespace lockstep::ops
