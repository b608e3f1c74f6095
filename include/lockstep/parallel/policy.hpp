// What `Parallel` asks of a way to add up numbers across replicas.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>

#include "lockstep/step/gradient_reducer.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): what a `cudaStream_t` points to

namespace lockstep {

struct ParallelOptions {
  int replicas = 0;  ///< in this process, if `Parallel`'s number is `Dynamic`
  /// Take batch norms' statistics over all replicas. Otherwise each uses its own, and the running averages combine.
  /// If unset, that is done in each step in which a replica has fewer than `smallest_share_for_norms` samples.
  std::optional<bool> synchronise_norms{};
  static constexpr Index smallest_share_for_norms = 8;
  Combining combining{};
  /// A process that waits this long for another ends the job.
  std::chrono::duration<double> deadline = std::chrono::minutes(10);
  /// A folder that all processes see. `NCCLAllReduce` passes its address through it, unless NCCL_COMM_ID is set.
  std::filesystem::path meeting_folder = ".";
  /// For `NCCLAllReduce`, the host's stream; see `CudaDeviceWith::stream`.
  CUstream_st* stream = nullptr;
};

template <class Policy>
using DeviceOf = decltype(std::declval<Policy&>().device(0));

/// Made once in each process, from its number of replicas. Each replica calls `start` and `finish` from its own
/// thread, with the meaning that `Collective` gives them; every replica must get the same bits. `abort` may come from
/// any thread, and makes every present and later wait throw an `Error` with that cause.
template <class Policy>
concept AllReducePolicy = std::constructible_from<Policy, int, const ParallelOptions&> &&
                          requires(Policy policy, int replica, typename DeviceOf<Policy>::Backend& backend,
                                   Message message, std::string cause) {
                            { policy.rank() } -> std::convertible_to<int>;
                            { policy.ranks() } -> std::convertible_to<int>;
                            policy.start(replica, backend, message);
                            policy.finish(replica, backend);
                            policy.abort(cause);
                          };

namespace detail {
/// `cause` is empty while the job goes on.
inline void throw_if_ended(const std::string& cause) {
  if (!cause.empty()) throw Error("the job has ended: {}", cause);
}

/// The cause that a policy gives when `ParallelOptions::deadline` has passed.
std::string stalled(int rank, const auto& deadline) {
  return fmt::format("rank {} waited {} s for another rank, which has stalled or ended", rank, deadline.count());
}
}  // namespace detail

}  // namespace lockstep
