// The memory half of a back end that runs on the host, where work is done by the time a call returns.
//
// A back end adds:
//   Real, Activation                 the types of variables and arithmetic, and of what lies between layers
//   Lanes, HostLanes                 its register; the same if one thread walks along memory, or else one lane
//   tile_registers                   how many registers one item of a strided loop should have
//   fusion                           the `graph::FusionRules` that it has kernels for
//   repeats_outputs                  whether to run a cheap pass again, in place of keeping its output
//   for_each(count, body, cost = 1)  body(i) for each i, in any order; `cost` counts the registers of one item
//   for_each_row(rows, length, body) see ops/row_passes.hpp; no row is longer than `length`
//   sweep(sweep, body)               body(group, step, lane); see `ops::Sweep`
//   reduce(positions, channels, body, scratch)        see ops/epilogue_passes.hpp; `reduce_bytes` sizes the scratch
//   multiply(product, left, right, result, scratch)   see ops/matmul.hpp; `multiply_bytes` sizes the scratch
//   Attention                        its algorithm, with the members of `PlainAttention`
// and, if it fuses convolutions, what `FusedConvolutionKernel` uses:
//   Convolution, make_fused_kernel(context)
#pragma once

#include <cstring>

#include "lockstep/core/buffer.hpp"
#include "lockstep/core/memory_limit.hpp"

namespace lockstep {

struct HostBackend {
  static constexpr bool synchronous = true;         ///< work is done by the time a call returns
  static constexpr bool shares_host_memory = true;  ///< bodies read the host's memory where it lies
  /// What the loss is multiplied by at first, so that small gradients survive in a narrow type.
  static constexpr float loss_scale = 1;

  static std::string name() { return "the memory that this process may use"; }
  /// The bytes that the caller could have in all, given that it holds `held`.
  static Index capacity(Index /*held*/, const Sharers& sharers) {
    return std::min(shared_memory_limit() / sharers.processes, own_memory_limit()) / sharers.replicas;
  }

  /// Zeroed.
  static Buffer allocate(Index bytes) { return allocate_host(bytes); }
  /// Memory that bodies write and the host reads.
  static Buffer allocate_shared(Index bytes) { return allocate_host(bytes); }
  /// In either direction, after all earlier work.
  static void copy(void* to, const void* from, Index bytes) {
    if (bytes > 0) std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }

  /// Makes the caller's memory readable to bodies until `slot` is next marked. Each `item` has its own room.
  static const void* stage(int /*slot*/, int /*item*/, const void* data, Index /*bytes*/) { return data; }
  static constexpr Index staged_copies = 0;
  static bool host_can_read(const void* /*data*/) { return true; }

  // Runs are told apart by slot, so that the next can be staged while one is under way.
  static void mark(int /*slot*/) {}
  static void wait(int /*slot*/) {}
  static void drain() noexcept {}

  /// Does `work`, or repeats what it did when it was recorded.
  struct Recording {};
  static void replay(Recording& /*recording*/, auto work) { work(); }

  // A convolution's weight gradient may run beside the next `lag` steps of the backward pass.
  static constexpr int lag = 0;
  static void advance() {}
  static void join() {}
};

}  // namespace lockstep
