// What every way of computing a pass of a convolution offers.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "lockstep/cpu/convolution/finish.hpp"
#include "lockstep/cpu/threads.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

using ops::Pass;

/// In inference the weights stay the same from call to call, so a pass may keep them in its own form.
enum class Use { training, inference };

/// What a pass reads and writes:
///
///                     left              right      result
///   forward           input             weights    output
///   input gradient    output gradient   weights    input gradient
///   weight gradient   output gradient   input      weight gradient
struct Tensors {
  const float* left;
  const float* right;
  float* result = nullptr;
  bool accumulate = false;  ///< Adds to the result. Only for a kernel that `accumulates`.
  Finish finish{};          ///< Only for the forward pass.
  float* kept = nullptr;    ///< What `keep` wrote, if the kernel has a `kept_size`.
};

/// A pass allocates nothing and gives the same bits for any number of threads. Sizes are in floats.
/// Scratch and kept weights are aligned to 64 bytes, and scratch holds nothing between calls.
class PassKernel {
 public:
  explicit PassKernel(std::string name) : name_(std::move(name)) {}
  virtual ~PassKernel() = default;

  /// `direct`, `depthwise`, or a name such as `winograd F(4x4x4, 3x3x3)`.
  std::string_view name() const { return name_; }

  virtual Index scratch_size(int workers) const = 0;
  virtual void run(Threads& threads, const Tensors& tensors, float* scratch) const = 0;

  virtual bool accumulates() const { return false; }
  virtual Index kept_size() const { return 0; }
  virtual void keep(Threads& /*threads*/, const float* /*weights*/, float* /*kept*/, float* /*scratch*/) const {}

 private:
  std::string name_;
};

/// Calls `body(piece)` on the threads, for each piece of `length` in [0, count).
void for_each_piece(Threads& threads, Index count, Index length, auto body) {
  const Range all{0, count};
  threads.run(all.pieces(length), [&](Index task, int) { body(all.piece(task, length)); });
}

/// Enough memory to move that the cost of handing out a task is lost in it.
inline constexpr Index floats_in_task = 1 << 14;

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
