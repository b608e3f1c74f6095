// From a classifier's output to its choice and its probabilities.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "lockstep/core/error.hpp"

namespace lockstep {

/// Throws, naming `sample`, if a score is not finite.
inline void check_finite(std::span<const float> scores, std::string_view sample) {
  if (!std::ranges::all_of(scores, [](float score) { return std::isfinite(score); })) {
    throw Error("{}: the network's output is not finite", sample);
  }
}

/// The class with the highest score. If a score is not finite, the error names `sample`.
inline int best_class(std::span<const float> scores, std::string_view sample) {
  check_finite(scores, sample);
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

/// The softmax. If a logit is not finite, the error names `sample`.
inline std::vector<double> probabilities(std::span<const float> logits, std::string_view sample) {
  std::vector<double> result(logits.begin(), logits.end());
  const double top = logits.data()[best_class(logits, sample)];
  double total = 0;
  for (double& value : result) total += value = std::exp(value - top);
  for (double& value : result) value /= total;
  return result;
}

/// Each logit's own probability, for classes that do not exclude one another.
inline std::vector<double> sigmoids(std::span<const float> logits, std::string_view sample) {
  check_finite(logits, sample);
  std::vector<double> result(logits.begin(), logits.end());
  for (double& value : result) value = 1 / (1 + std::exp(-value));
  return result;
}

}  // namespace lockstep
