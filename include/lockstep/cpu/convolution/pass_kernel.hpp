// What every way of computing a pass of a convolution offers.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "lockstep/cpu/convolution/block.hpp"
#include "lockstep/cpu/threads.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

enum class Pass { forward, input_gradient, weight_gradient };

/// What a pass reads and writes:
///
///                     left              right      result
///   forward           input             weights    output
///   input gradient    output gradient   weights    input gradient
///   weight gradient   output gradient   input      weight gradient
struct Tensors {
  const float* left;
  const float* right;
  float* result;
};

class PassKernel {
 public:
  explicit PassKernel(std::string name) : name_(std::move(name)) {}
  virtual ~PassKernel() = default;

  std::string_view name() const { return name_; }

  /// In floats.
  virtual Index scratch_size(int workers) const = 0;
  virtual void run(Threads& threads, const Tensors& tensors, float* scratch) const = 0;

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
