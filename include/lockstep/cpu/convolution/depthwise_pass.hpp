// A pass of a convolution that keeps its channels apart. There is no matrix to multiply, so vectors run across groups.
#pragma once

#include "lockstep/cpu/convolution/window_walk.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Scratch holds filters with the channels last: one copy of the weights, or each task's sums of their gradient.
class DepthwisePass final : public PassKernel {
 public:
  static bool suits(const ops::ConvolutionSizes& sizes) {
    return sizes.groups > 1 && sizes.groups == sizes.input_channels && sizes.groups == sizes.output_channels;
  }

  DepthwisePass(const ops::ConvolutionSizes& sizes, Pass pass)
      : PassKernel("depthwise"),
        walk_(sizes.window, sizes.batch, sizes.groups, pass == Pass::input_gradient, Averaging::none),
        pass_(pass),
        taps_(sizes.window.taps()),
        pitch_(round_up(sizes.groups, slab)) {}

  Index scratch_size(int) const override {
    return (pass_ == Pass::weight_gradient ? walk_.tasks() : 1) * taps_ * pitch_;
  }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const override {
    pass_ == Pass::weight_gradient ? correlate(threads, tensors, scratch) : filter(threads, tensors, scratch);
  }

 private:
  /// The channels whose gradients are summed at once.
  static constexpr Index slab_vectors = 4, slab = slab_vectors * Vector::width;

  /// The forward pass, or the input gradient.
  void filter(Threads& threads, const Tensors& tensors, float* weights) const {
    for (Index tap = 0; tap < taps_; ++tap) {
      for (Index c = 0; c < walk_.channels; ++c) weights[tap * pitch_ + c] = tensors.right[c * taps_ + tap];
    }
    threads.run(walk_.tasks(), [&](Index task, int) {
      const Finish finish = tensors.finish;
      walk_.for_each_stretch(task, [&](const WindowWalk::Stretch& stretch) {
        walk_.sum(stretch, tensors.left, tensors.result, [=, pitch = pitch_](const WindowWalk::Term& term, Index c) {
          return Vector::load(weights + term.tap * pitch + c);
        });
        for (Index p = 0; finish && p < stretch.count; ++p) {
          finish.apply(tensors.result, stretch.target + p * walk_.target_step, {0, walk_.channels});
        }
      });
    });
  }

  /// The weight gradient. Vectors that overlap in the tensors have separate places among the sums.
  void correlate(Threads& threads, const Tensors& tensors, float* partial_sums) const {
    const Index size = taps_ * pitch_;
    threads.run(walk_.tasks(), [&](Index task, int) {
      float* sums = partial_sums + task * size;
      std::fill_n(sums, size, 0.0F);
      walk_.for_each_stretch(task, [&](const WindowWalk::Stretch& stretch) {
        for (Index c = 0; c < walk_.channels; c += slab) {
          for (const WindowWalk::Term& term : stretch.terms) {
            const auto add = [&](Index lanes) {
              add_products(tensors.left + stretch.target, tensors.right + stretch.source + term.source, stretch.count,
                           c, lanes, sums + term.tap * pitch_ + c);
            };
            walk_.channels >= Vector::width ? add(Vector::width) : add(walk_.channels);
          }
        }
      });
    });
    threads.run(taps_, [&](Index tap, int) {
      float* total = partial_sums + tap * pitch_;
      for (Index task = 1; task < walk_.tasks(); ++task) put(total + task * size, total, pitch_, /*accumulate=*/true);
      for (Index c = 0; c < walk_.channels; ++c) {
        const Index first = c - c % Vector::width;
        tensors.result[c * taps_ + tap] = total[first + c - walk_.vector_start(first)];
      }
    });
  }

  [[gnu::always_inline]] void add_products(const float* gradient, const float* input, Index positions, Index first,
                                           Index lanes, float* sums) const {
    Vector own[slab_vectors] = {};
    for (; positions > 0; --positions, gradient += walk_.target_step, input += walk_.source_step) {
      LOCKSTEP_UNROLL
      for (Index i = 0; i < slab_vectors; ++i) {
        const Index c = walk_.vector_start(first + i * Vector::width);
        own[i] = multiply_add(Vector::load(gradient + c, lanes), Vector::load(input + c, lanes), own[i]);
      }
    }
    LOCKSTEP_UNROLL
    for (Index i = 0; i < slab_vectors; ++i)
      (Vector::load(sums + i * Vector::width) + own[i]).store(sums + i * Vector::width);
  }

  WindowWalk walk_;
  Pass pass_;
  Index taps_;
  Index pitch_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
