// Seeded test data, and the measure by which results are compared.
#pragma once

#include <cmath>
#include <iterator>
#include <limits>
#include <vector>

#include "lockstep/core/random.hpp"

namespace lockstep::test {

inline void fill_normal(auto& range, Random random) {
  Index counter = 0;
  for (auto& element : range) element = static_cast<float>(random.normal(counter++));
}

template <class T = float>
std::vector<T> normal_values(Index count, Random random) {
  std::vector<T> values(static_cast<std::size_t>(count));
  fill_normal(values, random);
  return values;
}

/// |actual - expected| / |expected| in the L2 norm. It is infinite if the sizes differ, and NaN passes no bound.
inline double relative_error(const auto& actual, const auto& expected) {
  if (std::ssize(actual) != std::ssize(expected)) return std::numeric_limits<double>::infinity();
  double difference = 0, norm = 0;
  auto other = std::begin(actual);
  for (const double value : expected) {
    difference += std::pow(static_cast<double>(*other++) - value, 2);
    norm += value * value;
  }
  return difference == 0 ? 0 : std::sqrt(difference / norm);
}

}  // namespace lockstep::test
