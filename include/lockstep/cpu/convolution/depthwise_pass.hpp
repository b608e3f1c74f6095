// A pass of a convolution that keeps its channels apart. There is no matrix to multiply, so vectors run across groups.
#pragma once

#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Scratch holds filters with the channels last: one copy of the weights, or partial sums of their gradient.
class DepthwisePass final : public PassKernel {
 public:
  static bool suits(const ops::ConvolutionSizes& sizes) {
    return sizes.groups > 1 && sizes.groups == sizes.input_channels && sizes.groups == sizes.output_channels;
  }

  DepthwisePass(const ops::ConvolutionSizes& sizes, Pass pass)
      : PassKernel("depthwise"),
        window_(sizes.window),
        pass_(pass),
        channels_(sizes.groups),
        positions_{0, sizes.batch * (pass == Pass::input_gradient ? window_.inputs() : window_.outputs())},
        task_length_(std::max(ceil_div(floats_in_task, channels_), positions_.pieces(most_tasks))),
        filter_size_(round_up(sizes.weight_size(), cache_line)) {}

  Index scratch_size(int) const override { return (pass_ == Pass::weight_gradient ? tasks() : 1) * filter_size_; }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const override {
    pass_ == Pass::weight_gradient ? correlate(threads, tensors, scratch) : filter(threads, tensors, scratch);
  }

 private:
  static constexpr Index most_tasks = 128;

  Index tasks() const { return positions_.pieces(task_length_); }

  /// The forward pass, or the input gradient.
  void filter(Threads& threads, const Tensors& tensors, float* weights) const {
    for (Index tap = 0; tap < window_.taps(); ++tap) {
      for (Index c = 0; c < channels_; ++c) weights[tap * channels_ + c] = tensors.right[c * window_.taps() + tap];
    }
    for_each_piece(threads, positions_.size(), task_length_, [&](Range part) {
      for (Index position = part.begin; position < part.end; ++position) {
        float* sums = tensors.result + position * channels_;
        std::fill_n(sums, channels_, 0.0F);
        const auto add_tap = [&](Index tap, Index other) {
          add_products(sums, tensors.left + other * channels_, weights + tap * channels_);
        };
        pass_ == Pass::forward ? window_.for_each_source(position, add_tap)
                               : window_.for_each_reader(position, add_tap);
      }
    });
  }

  /// The weight gradient.
  void correlate(Threads& threads, const Tensors& tensors, float* partial_sums) const {
    for_each_piece(threads, positions_.size(), task_length_, [&](Range part) {
      float* sums = partial_sums + part.begin / task_length_ * filter_size_;
      std::fill_n(sums, filter_size_, 0.0F);
      for (Index position = part.begin; position < part.end; ++position) {
        window_.for_each_source(position, [&](Index tap, Index source) {
          add_products(sums + tap * channels_, tensors.left + position * channels_, tensors.right + source * channels_);
        });
      }
    });
    threads.run(window_.taps(), [&](Index tap, int) {
      for (Index c = 0; c < channels_; ++c) {
        float total = 0;
        for (Index task = 0; task < tasks(); ++task) total += partial_sums[task * filter_size_ + tap * channels_ + c];
        tensors.result[c * window_.taps() + tap] = total;
      }
    });
  }

  /// sums += a * b, for each channel.
  void add_products(float* sums, const float* a, const float* b) const {
    const Index channels = channels_;
    Index c = 0;
    for (; c + Vector::width <= channels; c += Vector::width) {
      multiply_add(Vector::load(a + c), Vector::load(b + c), Vector::load(sums + c)).store(sums + c);
    }
    for (; c < channels; ++c) sums[c] += a[c] * b[c];
  }

  ops::Window window_;
  Pass pass_;
  Index channels_;
  Range positions_;
  Index task_length_;
  Index filter_size_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
