// Counter-based random numbers: a draw depends on its key and counter alone, so any thread or device repeats it.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "lockstep/core/shape.hpp"

namespace lockstep {

/// A stream of random numbers that can be read in any order. `Random(seed).fork(epoch).fork(sample).uniform(0)`.
class Random {
 public:
  constexpr Random() = default;
  constexpr explicit Random(std::uint64_t seed) : key_(mix(seed + golden_gamma)) {}

  /// An independent stream, the same for the same label.
  constexpr Random fork(Index label) const { return Random(bits(label)); }

  constexpr std::uint64_t bits(Index counter) const {
    return mix(key_ + golden_gamma * (static_cast<std::uint64_t>(counter) + 1));
  }

  /// In [0, 1).
  constexpr double uniform(Index counter) const { return static_cast<double>(bits(counter) >> 11) * 0x1p-53; }

  /// In [0, bound).
  constexpr Index below(Index counter, Index bound) const {
    return static_cast<Index>(bits(counter) % static_cast<std::uint64_t>(bound));
  }

  /// Mean 0 and deviation 1, by the Box-Muller transform.
  double normal(Index counter) const {
    const Random pair = fork(counter);
    return std::sqrt(-2 * std::log(1 - pair.uniform(0))) * std::cos(2 * std::numbers::pi * pair.uniform(1));
  }

 private:
  // The increment and the finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
  static constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::uint64_t key_ = 0;
};

/// The numbers below `count` in a random order, by the Fisher-Yates shuffle.
inline std::vector<Index> permutation(Index count, const Random& random) {
  std::vector<Index> order(static_cast<std::size_t>(count));
  for (Index i = 0; Index & number : order) number = i++;
  for (Index i = count - 1; i > 0; --i) std::swap(order.data()[i], order.data()[random.below(i, i + 1)]);
  return order;
}

}  // namespace lockstep
