// One pass of a convolution, carried out by a plan.
#pragma once

#include <string>

#include "lockstep/cpu/convolution/blocked_product.hpp"
#include "lockstep/cpu/convolution/planner.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class TiledPass {
 public:
  TiledPass(const ops::ConvolutionSizes& sizes, Pass pass, const Plan& plan)
      : sizes_(sizes), pass_(pass), plan_(plan), product_(plan.product(sizes, pass), plan.blocking) {}

  Index scratch_size(int workers) const { return product_.scratch_size(workers); }

  /// `direct`, or the outputs and taps of a tile on each axis, as in `winograd F(1x4x4, 1x3x3)`.
  std::string name() const {
    const auto on_each_axis = [&](auto extent) {
      return to_string(Dims{(plan_.forms[0]->*extent)(), (plan_.forms[1]->*extent)(), (plan_.forms[2]->*extent)()});
    };
    if (std::ranges::count(plan_.forms, &direct_form) == 3) return "direct";
    return "winograd F(" + on_each_axis(&Form::outputs) + ", " + on_each_axis(&Form::taps) + ")";
  }

  /// Takes the operands in the order of the formulas in lowering.hpp.
  void run(Threads& threads, const Tensors& tensors, float* scratch) const {
    if (pass_ == Pass::input_gradient && skips_inputs(sizes_.window))
      clear(threads, tensors.result, sizes_.input_size());
    for (Index group = 0; group < sizes_.groups; ++group) {
      Tensors part = of_group(tensors, group);
      if (plan_.mirrored) std::swap(part.left, part.right);
      product_.run(threads, part, scratch);
    }
  }

 private:
  Tensors of_group(const Tensors& all, Index group) const {
    const Index input = group * (sizes_.input_channels / sizes_.groups);
    const Index output = group * (sizes_.output_channels / sizes_.groups);
    const Index weights = group * (sizes_.weight_size() / sizes_.groups);
    if (pass_ == Pass::forward) return {all.left + input, all.right + weights, all.result + output};
    if (pass_ == Pass::input_gradient) return {all.left + output, all.right + weights, all.result + input};
    return {all.left + output, all.right + input, all.result + weights};
  }

  static void clear(Threads& threads, float* tensor, Index size) {
    constexpr Index floats_in_task = 1 << 15;
    const Range all{0, size};
    threads.run(all.pieces(floats_in_task), [&](Index task, int) {
      const Range part = all.piece(task, floats_in_task);
      std::fill_n(tensor + part.begin, part.size(), 0.0F);
    });
  }

  ops::ConvolutionSizes sizes_;
  Pass pass_;
  Plan plan_;
  BlockedProduct product_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
