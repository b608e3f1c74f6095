// From a classifier's output to probabilities.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "lockstep/core/error.hpp"

namespace lockstep {

/// The softmax. If that is not finite, the error names `sample`.
inline std::vector<double> probabilities(std::span<const float> logits, std::string_view sample) {
  std::vector<double> result(logits.begin(), logits.end());
  const double top = *std::ranges::max_element(result);
  double total = 0;
  for (double& value : result) total += value = std::exp(value - top);
  if (!std::isfinite(total)) throw Error("{}: the network's output is not finite", sample);
  for (double& value : result) value /= total;
  return result;
}

}  // namespace lockstep
