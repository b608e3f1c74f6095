// Gives every process of a job what the first one has. Only that one need see the run's folder.
#pragma once

#include "lockstep/train/learner.hpp"

namespace lockstep::detail {

/// For elements that a double holds exactly. All processes give equally many.
template <class T>
void share_values(Learner& learner, std::span<T> values) {
  if (learner.ranks() == 1) return;
  constexpr std::size_t chunk = 1 << 20;
  for (std::size_t first = 0; first < values.size(); first += chunk) {
    const std::span<T> part = values.subspan(first, std::min(chunk, values.size() - first));
    std::vector<double> sums(part.size());
    if (learner.rank() == 0) std::ranges::transform(part, sums.begin(), [](T x) { return static_cast<double>(x); });
    learner.sum_over_ranks(sums);
    std::ranges::transform(sums, part.begin(), [](double x) { return static_cast<T>(x); });
  }
}

template <class T>
T shared(Learner& learner, T value) {
  share_values(learner, std::span<char>(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

/// Runs `action` in the first process, while the others wait. If it throws an `Error`, they all do.
void in_first_process(Learner& learner, auto action) {
  std::string failure;
  try {
    if (learner.rank() == 0) action();
  } catch (const Error& error) {
    failure = error.what();
  }
  failure.resize(shared(learner, failure.size()));
  share_values(learner, std::span<char>(failure));
  if (!failure.empty()) throw Error("{}", failure);
}

}  // namespace lockstep::detail
