// The CPU's own kernels for layers whose general bodies would spend their time on indices.
#pragma once

#include "lockstep/cpu/convolution/window_walk.hpp"
#include "lockstep/cpu/device.hpp"
#include "lockstep/runtime/kernels/operation.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// A linear layer without variables: its backward pass reads only the gradient.
class LinearKernel : public Kernel<Backend> {
 public:
  explicit LinearKernel(Backend& backend) : threads_(backend.threads()) {}
  graph::Needs needs() const final { return {}; }

 protected:
  /// Calls `body(range)` on the threads, for pieces of `count` items of `size` floats each.
  void for_pieces(Index count, Index size, auto body) const {
    convolution::for_each_piece(threads_, count, ceil_div(convolution::floats_in_task, size), body);
  }

  Threads& threads_;
};

/// An average pool walks its window forwards. Upsampling is the backward walk of a sum over tiles.
class WindowKernel final : public LinearKernel {
  using Walk = convolution::WindowWalk;

 public:
  WindowKernel(Backend& backend, const KernelContext& context, const ops::Window& window, bool reversed,
               convolution::Averaging averaging)
      : LinearKernel(backend),
        forward_(window, context.rows(), context.group.output().shape.channels(), reversed, averaging),
        backward_(window, context.rows(), forward_.channels, !reversed, averaging) {}

  void forward(const Addresses<Backend>& at) override { run(forward_, at.inputs[0], at.output); }
  void backward(const Addresses<Backend>& at) override { run(backward_, at.output_gradient, at.input_gradients[0]); }

 private:
  void run(const Walk& walk, const float* source, float* target) const {
    threads_.run(walk.tasks(), [&](Index task, int) {
      walk.for_each_stretch(task, [&](const Walk::Stretch& stretch) {
        walk.sum(stretch, source, target, [](const Walk::Term& term, Index /*channel*/) { return Vector(term.share); });
      });
    });
  }

  Walk forward_, backward_;
};

class GlobalAverageKernel final : public LinearKernel {
 public:
  GlobalAverageKernel(Backend& backend, const KernelContext& context)
      : LinearKernel(backend),
        rows_(context.rows()),
        positions_(context.group.inputs[0].shape.positions()),
        channels_(context.group.inputs[0].shape.channels()) {}

  void forward(const Addresses<Backend>& at) override {
    const Index slabs = ceil_div(channels_, slab);
    for_pieces(rows_ * slabs, positions_ * std::min(slab, channels_), [&](convolution::Range part) {
      for (Index item = part.begin; item < part.end; ++item) {
        const Index row = item / slabs, first = item % slabs * slab;
        average(at.inputs[0] + row * positions_ * channels_ + first, at.output + row * channels_ + first,
                std::min(slab, channels_ - first));
      }
    });
  }

  void backward(const Addresses<Backend>& at) override {
    for_pieces(rows_ * positions_, channels_, [&, channels = channels_, share = share()](convolution::Range part) {
      for (Index position = part.begin; position < part.end; ++position) {
        const float* from = at.output_gradient + position / positions_ * channels;
        float* to = at.input_gradients[0] + position * channels;
        for (Index c = 0; c < channels; c += Vector::width)
          (Vector::load(from + c, channels - c) * share).store(to + c, channels - c);
      }
    });
  }

 private:
  static constexpr Index slab_vectors = 32, slab = slab_vectors * Vector::width;

  float share() const { return 1.0F / static_cast<float>(positions_); }

  void average(const float* input, float* output, Index count) const {
    Array<ops::LongSum<Vector>, slab_vectors> totals;
    for (Index first = 0; first < positions_; first += ops::terms_per_float_sum) {
      const Index end = std::min(positions_, first + ops::terms_per_float_sum);
      Array<Vector, slab_vectors> sums;
      for (Index position = first; position < end; ++position) {
        for (Index c = 0, k = 0; c < count; c += Vector::width, ++k) {
          const Vector x = Vector::load(input + position * channels_ + c, count - c);
          sums[k] = position == first ? x : sums[k] + x;
        }
      }
      for (Index k = 0; k * Vector::width < count; ++k) totals[k].add(sums[k]);
    }
    for (Index c = 0; c < count; c += Vector::width)
      (totals[c / Vector::width].total * share()).store(output + c, count - c);
  }

  Index rows_, positions_, channels_;
};

LOCKSTEP_COMPILED OwnKernel own_kernel(Backend& backend, const KernelContext& context, const ops::AveragePool& pool) {
  // A walk's tables and its rounding grow with the window. The operation's own sums are compensated.
  constexpr Index most_taps = 128;
  if (pool.window.taps() > most_taps) return make_body_kernel<ops::AveragePool>(backend, context);
  using enum convolution::Averaging;
  return std::make_unique<WindowKernel>(backend, context, pool.window, false,
                                        pool.counts_padding() ? over_window : over_inputs);
}

LOCKSTEP_COMPILED OwnKernel own_kernel(Backend& backend, const KernelContext& context, const ops::Upsample& upsample) {
  ops::Window tiles;
  for (int a = 0; a < 3; ++a) {
    const int extent = upsample.extent[a], factor = upsample.factor[a];
    tiles[a] = ops::Axis{.input = extent * factor, .output = extent, .size = factor, .stride = factor};
  }
  return std::make_unique<WindowKernel>(backend, context, tiles, true, convolution::Averaging::none);
}

LOCKSTEP_COMPILED OwnKernel own_kernel(Backend& backend, const KernelContext& context,
                                       const ops::GlobalAverage& /*op*/) {
  return std::make_unique<GlobalAverageKernel>(backend, context);
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
