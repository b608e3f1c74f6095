// The three passes of a convolution or dense layer on the CPU. docs/cpu-kernels.md tells how they work.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "lockstep/cpu/convolution/tiled_pass.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// The passes overwrite their results, allocate nothing, and give the same bits for any number of threads.
/// Tensors are dense and need no alignment. Scratch is aligned to 64 bytes and keeps nothing between calls.
class Convolution {
 public:
  using Pass = convolution::Pass;

  /// Plans for teams of at most `threads`.
  Convolution(const ops::ConvolutionSizes& sizes, int threads)
      : threads_(threads),
        passes_{{{Planned(sizes, Pass::forward), Planned(sizes, Pass::input_gradient),
                  Planned(sizes, Pass::weight_gradient)}}} {}

  Index scratch_bytes(Pass pass) const { return planned(pass).kernel.scratch_size(threads_) * Index{sizeof(float)}; }
  std::string_view algorithm(Pass pass) const { return planned(pass).name; }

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
  struct Planned {
    convolution::TiledPass kernel;
    std::string name = kernel.name();

    Planned(const ops::ConvolutionSizes& sizes, Pass pass)
        : kernel(sizes, pass, convolution::choose_plan(sizes, pass)) {}
  };

  const Planned& planned(Pass pass) const { return passes_[static_cast<Index>(pass)]; }

  void run(Pass pass, Threads& threads, const convolution::Tensors& tensors, std::byte* scratch) const {
    planned(pass).kernel.run(threads, tensors, reinterpret_cast<float*>(scratch));
  }

  int threads_;
  Array<Planned, 3> passes_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
