// Tests a loss's gradients against finite differences, in float64.
#pragma once

#include "lockstep/loss/loss.hpp"
#include "lockstep/loss/row.hpp"
#include "lockstep/runtime/gradient_check.hpp"

namespace lockstep {

/// Scores one random row of `size` elements against `target`.
template <class Loss>
GradientCheck check_loss(const Loss& loss, typename Loss::Target target, int size = 1) {
  std::vector<double> row(static_cast<std::size_t>(size)), claimed = row, unused = row;
  for (Index k = 0; double& element : row) element = Random(0).normal(k++);
  const float* table = nullptr;
  if constexpr (requires { loss.table(); }) table = loss.table().empty() ? nullptr : loss.table().data();
  const auto score = [&](std::vector<double>& gradients) {
    return rule_of(loss, table, size)(Row<ops::OneLane<double>, double, double>{size, row.data(), gradients.data(), 1},
                                      target)
        .loss;
  };
  score(claimed);
  GradientCheck check;
  for (std::size_t k = 0; k < row.size(); ++k) {
    constexpr double step = 0x1p-20;
    const double kept = std::exchange(row[k], row[k] + step), above = score(unused);
    row[k] = kept - step;
    check.add(fmt::format("output[{}]", k), (above - score(unused)) / (2 * step), claimed[k]);
    row[k] = kept;
  }
  return check;
}

}  // namespace lockstep
