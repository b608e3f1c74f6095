// Picks the kernel for one pass of a convolution.
#pragma once

#include "lockstep/cpu/convolution.hpp"
#include "lockstep/cpu/convolution/depthwise_pass.hpp"
#include "lockstep/cpu/convolution/dot_pass.hpp"
#include "lockstep/cpu/convolution/merged_groups.hpp"
#include "lockstep/cpu/convolution/tiled_pass.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

inline std::unique_ptr<const PassKernel> tiled_pass(const ops::ConvolutionSizes& sizes, Pass pass, int threads, Use use,
                                                    const FormTable& forms) {
  return std::make_unique<TiledPass>(sizes, pass, choose_plan(sizes, pass, threads, use, forms));
}

template <unsigned Taps, bool Groups>
std::unique_ptr<const PassKernel> choose_kernel(const ops::ConvolutionSizes& sizes, Pass pass, int threads, Use use) {
  if constexpr (Groups) {
    if (DepthwisePass::suits(sizes)) return std::make_unique<DepthwisePass>(sizes, pass, use);
    if (const ops::ConvolutionSizes merged = MergedGroups::merge(sizes); merged.groups != sizes.groups) {
      return std::make_unique<MergedGroups>(sizes, pass, tiled_pass(merged, pass, threads, use, winograd_forms<Taps>));
    }
  }
  if (DotPass::suits(sizes, pass)) return std::make_unique<DotPass>(sizes);
  return tiled_pass(sizes, pass, threads, use, winograd_forms<Taps>);
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
