// The forward pass of a dense layer for a few rows. It is bound by reading the weights, so vectors run along them.
#pragma once

#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class DotPass final : public PassKernel {
 public:
  static bool suits(const ops::ConvolutionSizes& sizes, Pass pass) {
    return pass == Pass::forward && sizes.is_matrix_product() && sizes.batch * sizes.window.outputs() <= most_rows;
  }

  explicit DotPass(const ops::ConvolutionSizes& sizes)
      : PassKernel("dot products"),
        rows_(sizes.batch * sizes.window.outputs()),
        inputs_(sizes.input_channels),
        outputs_(sizes.output_channels) {}

  Index scratch_size(int /*workers*/) const override { return 0; }

  void run(Threads& threads, const Tensors& tensors, float* /*scratch*/) const override {
    for_each_piece(threads, outputs_, round_up(ceil_div(2 * floats_in_task, inputs_), together), [&](Range part) {
      for (Index piece = 0; piece < part.pieces(together); ++piece) {
        for (Index row = 0; row < rows_; ++row) {
          multiply(tensors.left + row * inputs_, tensors.right, part.piece(piece, together),
                   tensors.result + row * outputs_);
        }
      }
      if (tensors.finish) tensors.finish.apply(tensors.result, {part.begin, outputs_, rows_, part});
    });
  }

 private:
  static constexpr Index most_rows = 4, together = 4;

  /// Too few outputs are made up with repeats of the last.
  [[gnu::flatten]] void multiply(const float* input, const float* weights, Range some, float* output) const {
    const auto own = [some](Index k) { return std::min(some.begin + k, some.end - 1); };
    Vector sums[together] = {};
    const auto add = [&](Index c, Index lanes) {
      const Vector x = Vector::load(input + c, lanes);
      LOCKSTEP_UNROLL
      for (Index k = 0; k < together; ++k)
        sums[k] = multiply_add(x, Vector::load(weights + own(k) * inputs_ + c, lanes), sums[k]);
    };
    Index c = 0;
    for (; c + Vector::width <= inputs_; c += Vector::width) add(c, Vector::width);
    if (c < inputs_) add(c, inputs_ - c);
    LOCKSTEP_UNROLL
    for (Index k = 0; k < together; ++k) output[own(k)] = sum(sums[k]);
  }

  Index rows_, inputs_, outputs_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
