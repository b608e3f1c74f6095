// Sums, means and maxima over axes, and the softmax. runtime/kernels/ runs them.
#pragma once

#include "lockstep/ops/view.hpp"

namespace lockstep::ops {

/// Its result lacks the axes.
struct Reduce {
  static constexpr std::string_view name = "Reduce";
  enum class Kind { sum, mean, max };

  Kind form = Kind::sum;
  Dims axes{};        ///< with none, all
  unsigned mask = 0;  ///< a bit for each of them

  constexpr std::string_view kind() const {
    return Array<std::string_view, 3>{{"Sum", "Mean", "Max"}}[static_cast<int>(form)];
  }
  constexpr bool reduces(int axis) const { return (mask >> axis & 1U) != 0; }

  constexpr Dims declare(Declaration& declaration) {
    const Dims& input = declaration.inputs[0];
    if (axes.rank() == 0) mask = (1U << input.rank()) - 1;
    for (const Index each : axes) {
      const int axis = resolve_axis(declaration, each, input.rank());
      declaration.require(!reduces(axis), problem::must_name_each_axis_once);
      mask |= 1U << axis;
    }
    Dims shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (!reduces(axis)) shape.push_back(input[axis]);
    }
    return shape;
  }
};

/// Over the last axis.
struct Softmax {
  static constexpr std::string_view name = "Softmax";

  bool logarithm = false;

  constexpr std::string_view kind() const { return logarithm ? "LogSoftmax" : name; }

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(declaration.inputs[0].rank() > 0, problem::wrong_number_of_axes);
    return declaration.inputs[0];
  }
};

/// 1 at the first largest element of the last axis, and 0 elsewhere.
struct Hardmax {
  static constexpr std::string_view name = "Hardmax";
  static constexpr bool constant = true;

  constexpr Dims declare(Declaration& declaration) const { return Softmax{}.declare(declaration); }

  struct Mark {};
  void forward(const auto& c, auto run) const { run(Mark{}, {.groups = c.rows * c.output_shape.positions()}); }

  template <class Context, class Value = typename Context::Value>
  constexpr void step(const Context& c, Mark /*stage*/, Index position, int /*step*/, int /*lane*/) const {
    const Index first = position * c.output_shape.channels(), end = first + c.output_shape.channels();
    Index best = first;
    for (Index i = first; i < end; ++i) best = beats(c.inputs[0][i], c.inputs[0][best]) ? i : best;
    for (Index i = first; i < end; ++i) c.store(c.results.output, i, Value(i == best ? 1 : 0));
  }
};

}  // namespace lockstep::ops
