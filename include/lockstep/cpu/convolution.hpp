// The three passes of a convolution or dense layer on the CPU. docs/cpu-kernels.md tells how they work.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "lockstep/cpu/convolution/depthwise_pass.hpp"
#include "lockstep/cpu/convolution/tiled_pass.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// The passes overwrite their results, allocate nothing, and give the same bits for any number of threads.
/// Tensors are dense, not empty, and need no alignment. Scratch is aligned to 64 bytes and keeps nothing between calls.
class Convolution {
 public:
  using Pass = convolution::Pass;

  /// Plans for teams of at most `threads`.
  Convolution(const ops::ConvolutionSizes& sizes, int threads) : threads_(std::max(threads, 1)) {
    for (const Pass pass : {Pass::forward, Pass::input_gradient, Pass::weight_gradient}) {
      kernels_[static_cast<Index>(pass)] = choose_kernel(sizes, pass);
    }
  }

  Index scratch_bytes(Pass pass) const { return kernel(pass).scratch_size(threads_) * Index{sizeof(float)}; }

  /// `direct`, `depthwise`, or a name such as `winograd F(4x4x4, 3x3x3)`.
  std::string_view algorithm(Pass pass) const { return kernel(pass).name(); }

  void forward(Threads& threads, const float* input, const float* weights, float* output, std::byte* scratch) const {
    run(Pass::forward, threads, {input, weights, output}, scratch);
  }

  void input_gradient(Threads& threads, const float* output_gradient, const float* weights, float* input_gradient,
                      std::byte* scratch) const {
    run(Pass::input_gradient, threads, {output_gradient, weights, input_gradient}, scratch);
  }

  void weight_gradient(Threads& threads, const float* input, const float* output_gradient, float* weight_gradient,
                       std::byte* scratch) const {
    run(Pass::weight_gradient, threads, {output_gradient, input, weight_gradient}, scratch);
  }

 private:
  using Kernel = std::shared_ptr<const convolution::PassKernel>;

  Kernel choose_kernel(const ops::ConvolutionSizes& sizes, Pass pass) const {
    if (convolution::DepthwisePass::suits(sizes)) return std::make_shared<convolution::DepthwisePass>(sizes, pass);
    return std::make_shared<convolution::TiledPass>(sizes, pass, convolution::choose_plan(sizes, pass, threads_));
  }

  const convolution::PassKernel& kernel(Pass pass) const { return *kernels_[static_cast<Index>(pass)]; }

  void run(Pass pass, Threads& threads, const convolution::Tensors& tensors, std::byte* scratch) const {
    kernel(pass).run(threads, tensors, reinterpret_cast<float*>(scratch));
  }

  int threads_;
  Array<Kernel, 3> kernels_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
