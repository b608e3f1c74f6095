// Losses. A loss scores one row, the last axis of the output, against its target; a step takes the mean over rows.
#pragma once

#include <span>

#include "lockstep/core/error.hpp"
#include "lockstep/ops/lanes.hpp"

namespace lockstep {

template <class Real>
struct Score {
  Real loss;
  bool correct;
};

/// Takes logits and a class number.
struct SoftmaxCrossEntropy {
  using Target = int;

  /// Runs on the host before each step.
  static void check(std::span<const int> labels, Index classes) {
    for (Index i = 0; const int label : labels) {
      if (label < 0 || label >= classes) {
        throw Error("label {} at index {} is out of range: the network has classes 0 to {}", label, i, classes - 1);
      }
      ++i;
    }
  }

  /// `row` has `size`, `row[k]` and `set_gradient(k, value)`.
  template <class Row, class Real = typename Row::Real>
  constexpr Score<Real> operator()(const Row& row, int label) const {
    if (label < 0 || label >= row.size) return {NAN, false};  // labels in a GPU's memory escape `check`
    int best = 0;
    Real top = row[0], total = 0;
    for (int k = 1; k < row.size; ++k) {
      if (row[k] > top) top = row[best = k];
    }
    for (int k = 0; k < row.size; ++k) total += ops::exp(row[k] - top);
    const Real loss = ops::log(total) - (row[label] - top);
    for (int k = 0; k < row.size; ++k) row.set_gradient(k, ops::exp(row[k] - top) / total - Real(k == label));
    return {loss, best == label};
  }
};

}  // namespace lockstep
