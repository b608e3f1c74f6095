// Batch normalisation of each channel over all rows and positions.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

struct BatchNorm {
  static constexpr std::string_view name = "BatchNorm";
  enum Variable { scale, shift, running_mean, running_variance, batches, variable_count };

  bool learns_scale = true;
  double epsilon = 1e-5;
  double momentum = 0.1;

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(declaration.inputs[0].rank() > 0, problem::wrong_number_of_axes);
    const Dims channels{declaration.inputs[0].channels()};
    declaration.add({"weight", channels, learns_scale ? Role::bias : Role::fixed, Initializer::constant(1)});
    declaration.add({"bias", channels, Role::bias, Initializer::constant(0)});
    declaration.add(
        {"running_mean", channels, Role::statistic, Initializer::constant(0), 1, 1, Storage::as_is, 1 - momentum});
    declaration.add(
        {"running_var", channels, Role::statistic, Initializer::constant(1), 1, 1, Storage::as_is, 1 - momentum});
    declaration.add({"num_batches_tracked", {}, Role::counter, Initializer::constant(0)});
    return declaration.inputs[0];
  }

  /// One value has no variance, so then the running statistics are used and left alone.
  static constexpr bool uses_batch(bool training, Index count) { return training && count > 1; }

  constexpr double inverse_deviation(double variance) const { return 1 / sqrt(variance + epsilon); }
  constexpr double mean_change(double running, double mean) const { return momentum * (mean - running); }
  /// The running variance is the unbiased one.
  constexpr double variance_change(double running, double variance, double count) const {
    return momentum * (variance * count / std::max(count - 1, 1.0) - running);
  }

  // Saved for each channel. With g the output's gradient and n the normalised input, the sums are of g and g n.
  enum Saved { mean, variance, gradient_sum, product_sum, saved_count };
  constexpr Index saved_size(const auto& c) const { return saved_count * c.output_shape.channels(); }

  struct Measure {};
  struct SumGradients {};
  void forward(const auto& c, auto run) const { run(Measure{}, {.groups = c.output_shape.channels()}); }
  void backward(const auto& c, auto run) const { run(SumGradients{}, {.groups = c.output_shape.channels()}); }

  constexpr void step(const auto& c, Measure /*stage*/, Index channel, int /*step*/, int /*lane*/) const {
    auto* saved = c.saved + channel * saved_count;
    saved[mean] = c.variables[running_mean][channel];
    saved[variance] = c.variables[running_variance][channel];
    if (!uses_batch(c.training, count(c))) return;
    saved[mean] = average(c, channel, [&](Index i) { return c.inputs[0][i]; });
    saved[variance] = average(c, channel, [&](Index i) { return std::pow(c.inputs[0][i] - saved[mean], 2); });
  }

  constexpr auto output(const auto& c, Index i) const {
    const Index channel = i % c.output_shape.channels();
    return normalised(c, i) * c.variables[scale][channel] + c.variables[shift][channel];
  }

  constexpr void step(const auto& c, SumGradients /*stage*/, Index channel, int /*step*/, int /*lane*/) const {
    auto* saved = c.saved + channel * saved_count;
    saved[gradient_sum] = total(c, channel, [&](Index i) { return c.output_gradient[i]; });
    saved[product_sum] = total(c, channel, [&](Index i) { return c.output_gradient[i] * normalised(c, i); });
  }

  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    const Index channel = i % c.output_shape.channels();
    const auto* saved = c.saved + channel * saved_count;
    double gradient = c.output_gradient[i];
    if (uses_batch(c.training, count(c)) && !c.padding.is_padding(*c.step, i)) {
      gradient -= (saved[gradient_sum] + normalised(c, i) * saved[product_sum]) / real_count(c);
    }
    return gradient * c.variables[scale][channel] * inverse_deviation(saved[variance]);
  }

  constexpr double variable_gradient(const auto& c, int variable, Index channel) const {
    const auto* saved = c.saved + channel * saved_count;
    if (variable == scale) return saved[product_sum];
    if (variable == shift) return saved[gradient_sum];
    if (!uses_batch(c.training, count(c)) || real_count(c) < 2) return 0;
    const double running = c.variables[variable][channel];
    if (variable == running_mean) return c.step->share * mean_change(running, saved[mean]);
    if (variable == batches) return c.step->share;
    return c.step->share * variance_change(running, saved[variance], real_count(c));
  }

 private:
  static constexpr Index count(const auto& c) { return c.rows * c.output_shape.positions(); }

  static constexpr double total(const auto& c, Index channel, auto term) {
    double result = 0;
    for (Index p = 0; p < count(c); ++p) result += term(p * c.output_shape.channels() + channel);
    return result;
  }

  /// The positions that are not padding.
  static constexpr double real_count(const auto& c) {
    return static_cast<double>(c.padding.in_units_of(c.output_shape.channels()).count_real(*c.step, count(c)));
  }
  static constexpr double average(const auto& c, Index channel, auto term) {
    const auto unless_padding = [&](Index i) { return c.padding.is_padding(*c.step, i) ? 0 : term(i); };
    return total(c, channel, unless_padding) / std::max(real_count(c), 1.0);
  }
  constexpr double normalised(const auto& c, Index i) const {
    const auto* saved = c.saved + i % c.output_shape.channels() * saved_count;
    return (c.inputs[0][i] - saved[mean]) * inverse_deviation(saved[variance]);
  }
};

}  // namespace lockstep::ops
