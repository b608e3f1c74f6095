// A pass of a convolution whose groups are too narrow to fill a panel. Neighbouring groups run as one, with zeros in
// the weights between them.
#pragma once

#include <memory>

#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Scratch holds the merged weights or their gradient, and then the inner pass's own.
class MergedGroups final : public PassKernel {
 public:
  /// The same sizes with the cheapest number of groups. Moving a channel costs about a panel of products.
  static ops::ConvolutionSizes merge(ops::ConvolutionSizes sizes) {
    const auto cost = [&](Index groups) {
      const Index inputs = sizes.input_channels / groups, outputs = round_up(sizes.output_channels / groups, panel);
      return groups * (inputs * outputs + panel * (round_up(inputs, panel) + outputs));
    };
    for (Index given = sizes.groups, groups = given - 1; groups > 0; --groups) {
      if (given % groups == 0 && cost(groups) < cost(sizes.groups)) sizes.groups = groups;
    }
    return sizes;
  }

  MergedGroups(const ops::ConvolutionSizes& sizes, Pass pass, std::unique_ptr<const PassKernel> inner)
      : PassKernel(std::string(inner->name()) + ", groups merged"),
        sizes_(sizes),
        pass_(pass),
        together_(sizes.groups / merge(sizes).groups),
        merged_size_(round_up(sizes.weight_size() * together_, cache_line)),
        inner_(std::move(inner)) {}

  Index scratch_size(int workers) const override { return merged_size_ + inner_->scratch_size(workers); }
  Index kept_size() const override { return inner_->kept_size(); }
  bool accumulates() const override { return pass_ != Pass::weight_gradient; }

  void keep(Threads& threads, const float* weights, float* kept, float* scratch) const override {
    spread(weights, scratch);
    inner_->keep(threads, scratch, kept, scratch + merged_size_);
  }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const override {
    Tensors merged = tensors;
    if (pass_ == Pass::weight_gradient) {
      merged.result = scratch;
    } else if (kept_size() == 0) {
      spread(std::exchange(merged.right, scratch), scratch);
    }
    inner_->run(threads, merged, scratch + merged_size_);
    if (pass_ == Pass::weight_gradient) for_each_weight([&](Index i, Index j) { tensors.result[i] = scratch[j]; });
  }

 private:
  void spread(const float* weights, float* merged) const {
    std::fill_n(merged, merged_size_, 0.0F);
    for_each_weight([&](Index i, Index j) { merged[j] = weights[i]; });
  }

  /// Calls `visit(index in the weights, index in the merged weights)`.
  void for_each_weight(auto visit) const {
    const Index inputs = sizes_.input_channels / sizes_.groups, outputs = sizes_.output_channels / sizes_.groups;
    for (Index k = 0, taps = sizes_.window.taps(); k < sizes_.output_channels; ++k) {
      const Index member = k / outputs % together_;
      for (Index line = k * taps; line < (k + 1) * taps; ++line) {
        for (Index c = 0; c < inputs; ++c) visit(line * inputs + c, (line * together_ + member) * inputs + c);
      }
    }
  }

  ops::ConvolutionSizes sizes_;
  Pass pass_;
  Index together_;
  Index merged_size_;
  std::unique_ptr<const PassKernel> inner_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
