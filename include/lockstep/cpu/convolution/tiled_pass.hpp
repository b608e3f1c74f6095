// A pass of any convolution, as a blocked product for each group.
#pragma once

#include <string>

#include "lockstep/cpu/convolution/blocked_product.hpp"
#include "lockstep/cpu/convolution/planner.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class TiledPass final : public PassKernel {
 public:
  TiledPass(const ops::ConvolutionSizes& sizes, Pass pass, const PassPlan& plan)
      : PassKernel(name_of(plan.forms) + (plan.keeps_weights ? ", weights kept" : "")),
        sizes_(sizes),
        pass_(pass),
        mirrored_(plan.mirrored),
        product_(plan.product(sizes, pass), plan.blocking) {}

  Index scratch_size(int workers) const override { return product_.scratch_size(workers); }
  Index kept_size() const override { return sizes_.groups * product_.kept_size(); }
  bool accumulates() const override { return true; }

  void keep(Threads& threads, const float* weights, float* kept, float* scratch) const override {
    for (Index group = 0; group < sizes_.groups; ++group) {
      product_.keep(threads, weights + group * (sizes_.weight_size() / sizes_.groups),
                    kept + group * product_.kept_size(), scratch);
    }
  }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const override {
    if (pass_ == Pass::input_gradient && !tensors.accumulate && skips_inputs(sizes_.window)) {
      for_each_piece(threads, sizes_.input_size(), floats_in_task,
                     [&](Range part) { std::fill_n(tensors.result + part.begin, part.size(), 0.0F); });
    }
    for (Index group = 0; group < sizes_.groups; ++group) {
      Tensors part = of_group(tensors, group);
      if (mirrored_) std::swap(part.left, part.right);
      product_.run(threads, part, scratch);
    }
  }

 private:
  /// `direct`, or the outputs and taps of a tile on each axis, as in `winograd F(1x4x4, 1x3x3)`.
  static std::string name_of(const Forms& forms) {
    if (std::ranges::count(forms, &direct_form) == 3) return "direct";
    Dims outputs, taps;
    for (const Form* form : forms) {
      outputs.push_back(form->outputs());
      taps.push_back(form->taps());
    }
    return "winograd F(" + to_string(outputs) + ", " + to_string(taps) + ")";
  }

  Tensors of_group(Tensors part, Index group) const {
    const Index input = group * (sizes_.input_channels / sizes_.groups);
    const Index output = group * (sizes_.output_channels / sizes_.groups);
    const Index weights = group * (sizes_.weight_size() / sizes_.groups);
    part.left += pass_ == Pass::forward ? input : output;
    part.right += pass_ == Pass::weight_gradient ? input : weights;
    part.result += pass_ == Pass::forward ? output : pass_ == Pass::input_gradient ? input : weights;
    part.finish = part.finish.from(output);
    part.kept += group * product_.kept_size();
    return part;
  }

  ops::ConvolutionSizes sizes_;
  Pass pass_;
  bool mirrored_;
  BlockedProduct product_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
