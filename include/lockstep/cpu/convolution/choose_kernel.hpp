// Picks the kernel for one pass of a convolution.
#pragma once

#include "lockstep/cpu/convolution.hpp"
#include "lockstep/cpu/convolution/depthwise_pass.hpp"
#include "lockstep/cpu/convolution/dot_pass.hpp"
#include "lockstep/cpu/convolution/merged_groups.hpp"
#include "lockstep/cpu/convolution/tiled_pass.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

LOCKSTEP_COMPILED std::unique_ptr<const PassKernel> choose_kernel(const ops::ConvolutionSizes& sizes, Pass pass,
                                                                  int threads, Use use) {
  if (DepthwisePass::suits(sizes)) return std::make_unique<DepthwisePass>(sizes, pass);
  if (DotPass::suits(sizes, pass)) return std::make_unique<DotPass>(sizes);
  const ops::ConvolutionSizes merged = MergedGroups::merge(sizes);
  auto tiled = std::make_unique<TiledPass>(merged, pass, choose_plan(merged, pass, threads, use));
  if (merged.groups == sizes.groups) return tiled;
  return std::make_unique<MergedGroups>(sizes, pass, std::move(tiled));
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
