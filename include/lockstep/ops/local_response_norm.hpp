// Local response normalisation across channels, as PyTorch defines it: y = x / d^beta with
// d = bias + alpha / size * (the sum of x^2 over `size` neighbouring channels).
#pragma once

#include <algorithm>

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

struct LocalResponseNorm {
  static constexpr std::string_view name = "LocalResponseNorm";
  int size = 5;
  double alpha = 1e-4;
  double beta = 0.75;
  double bias = 1;

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(size > 0, problem::sizes_must_be_positive);
    return declaration.inputs[0];
  }

  constexpr auto output(const auto& c, Index i) const { return c.inputs[0][i] * power(denominator(c, i)); }

  // dx = g / d^beta - 2 alpha beta / size * x * (the sum over the channels that read x of g x / d^(beta + 1)).
  // The two terms that depend on d are saved for each element.
  constexpr Index saved_size(const auto& c) const { return 2 * c.rows * c.output_shape.size(); }
  constexpr Sweep backward_sweep(const auto& c) const {
    return {.groups = c.rows * c.output_shape.positions(), .lanes = static_cast<int>(c.output_shape.channels())};
  }

  constexpr void backward_step(const auto& c, Index position, int /*step*/, int channel) const {
    const Index i = position * c.output_shape.channels() + channel;
    const auto d = denominator(c, i);
    c.saved[2 * i] = c.output_gradient[i] * power(d);
    c.saved[2 * i + 1] = c.saved[2 * i] * c.inputs[0][i] / d;
  }

  template <class Context>
  constexpr auto input_gradient(const Context& c, int /*input*/, Index i) const {
    const auto readers = neighbours(c, i, (size - 1) / 2, [&](Index j) { return c.saved[2 * j + 1]; });
    return c.saved[2 * i] - static_cast<typename Context::Real>(2 * alpha * beta) /
                                static_cast<typename Context::Real>(size) * c.inputs[0][i] * readers;
  }

 private:
  /// Adds up `size` channels of element i's position, starting `below` channels under it.
  template <class Context>
  constexpr auto neighbours(const Context& c, Index i, int below, auto term) const {
    const auto channels = static_cast<int>(c.output_shape.channels()), own = static_cast<int>(i % channels);
    const int end = std::min(size - below, channels - own);
    typename Context::Real total = 0;
    for (int offset = -std::min(below, own); offset < end; ++offset) total += term(i + offset);
    return total;
  }

  template <class Context, class Real = typename Context::Real>
  constexpr Real denominator(const Context& c, Index i) const {
    const Real squares = neighbours(c, i, size / 2, [&](Index j) { return c.inputs[0][j] * c.inputs[0][j]; });
    return static_cast<Real>(bias) + static_cast<Real>(alpha) / static_cast<Real>(size) * squares;
  }

  /// d^-beta. The usual exponent needs only square roots.
  template <class Real>
  constexpr Real power(Real d) const {
    return beta == 0.75 ? 1 / sqrt(d * sqrt(d)) : exp(static_cast<Real>(-beta) * log(d));
  }
};

}  // namespace lockstep::ops
