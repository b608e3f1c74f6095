// Local response normalisation across channels, as PyTorch defines it: y = x / d^beta with
// d = bias + alpha / size * (the sum of x^2 over `size` neighbouring channels).
#pragma once

#include <algorithm>

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

struct LocalResponseNorm {
  static constexpr std::string_view name = "LocalResponseNorm";
  static constexpr bool vectorised_on_cpu = true;
  int size = 5;
  double alpha = 1e-4;
  double beta = 0.75;
  double bias = 1;

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(declaration.inputs[0].rank() > 0, problem::wrong_number_of_axes);
    declaration.require(size > 0, problem::sizes_must_be_positive);
    return declaration.inputs[0];
  }

  template <class Context>
  constexpr auto output(const Context& c, Index i) const {
    return c.inputs[0][i] * power<typename Context::Real>(denominator(c, i));
  }

  // dx = g / d^beta - 2 alpha beta / size * x * (the sum over the channels that read x of g x / d^(beta + 1)).
  // The two terms that depend on d are saved for each element.
  template <class Context>
  constexpr Index saved_size(const Context& c) const {
    return 2 * c.rows * c.output_shape.size() * Context::Lanes::width;
  }
  struct SaveTerms {};
  void backward(const auto& c, auto run) const {
    run(SaveTerms{},
        {.groups = c.rows * c.output_shape.positions(), .lanes = static_cast<int>(c.output_shape.channels())});
  }

  template <class Context>
  constexpr void step(const Context& c, SaveTerms /*stage*/, Index position, int /*step*/, int channel) const {
    const Index i = position * c.output_shape.channels() + channel;
    const auto d = denominator(c, i), direct = c.output_gradient[i] * power<typename Context::Real>(d);
    Context::Lanes::store(term(c, i, 0), direct);
    Context::Lanes::store(term(c, i, 1), direct * c.inputs[0][i] / d);
  }

  template <class Context, class Lanes = typename Context::Lanes, class Real = typename Context::Real>
  constexpr auto input_gradient(const Context& c, int /*input*/, Index i) const {
    const auto readers = neighbours(c, i, (size - 1) / 2, [&](Index j) { return Lanes::load(term(c, j, 1)); });
    return Lanes::load(term(c, i, 0)) -
           static_cast<Real>(2 * alpha * beta) / static_cast<Real>(size) * c.inputs[0][i] * readers;
  }

 private:
  template <class Context>
  static constexpr auto* term(const Context& c, Index i, int which) {
    return c.saved + (2 * i + which) * Context::Lanes::width;
  }

  /// For each channel of element i, adds up `size` channels of its position, starting `below` channels under it.
  template <class Context, class Lanes = typename Context::Lanes, class Value = typename Context::Value>
  constexpr Value neighbours(const Context& c, Index i, int below, auto read) const {
    constexpr int width = Lanes::width;
    const auto channels = static_cast<int>(c.output_shape.channels()), own = static_cast<int>(i % channels);
    Value total(0.0F);
    if constexpr (width == 1) {
      const int end = std::min(size - below, channels - own);
      for (int offset = -std::min(below, own); offset < end; ++offset) total += read(i + offset);
    } else {  // a shifted register is cut from two neighbouring ones
      for (auto r = static_cast<int>(-ceil_div(below, width)); r * width < size - below; ++r) {
        Array<float, 2 * width> pair;
        for (int k = 0; k < 2; ++k) {
          Lanes::store(pair.data() + Index{k} * width,
                       own + r + k >= 0 && own + r + k < channels ? read(i + r + k) : Value(0.0F));
        }
        const int end = std::min(width, size - below - r * width);
        for (int shift = std::max(0, -below - r * width); shift < end; ++shift)
          total += Lanes::load(pair.data() + shift, width);
      }
    }
    return total;
  }

  template <class Context, class Real = typename Context::Real>
  constexpr auto denominator(const Context& c, Index i) const {
    const auto squares = neighbours(c, i, size / 2, [&](Index j) { return c.inputs[0][j] * c.inputs[0][j]; });
    return static_cast<Real>(bias) + static_cast<Real>(alpha) / static_cast<Real>(size) * squares;
  }

  /// d^-beta. The usual exponent needs only square roots.
  template <class Real, class Value>
  constexpr Value power(const Value& d) const {
    return beta == 0.75 ? Real{1} / sqrt(d * sqrt(d)) : exp(static_cast<Real>(-beta) * log(d));
  }
};

}  // namespace lockstep::ops
