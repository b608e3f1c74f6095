// The three passes of a convolution or dense layer on the CPU.
#pragma once

#include <cstddef>
#include <string_view>

#include "lockstep/cpu/threads.hpp"
#include "lockstep/cpu/vector.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

class Convolution {
 public:
  enum class Pass { forward, input_gradient, weight_gradient };

  Convolution(const ops::ConvolutionSizes& sizes, int /*threads*/)
      : sizes_(sizes), inputs_(sizes.input_channels / sizes.groups), outputs_(sizes.output_channels / sizes.groups) {}

  Index scratch_bytes(Pass) const { return 0; }
  std::string_view algorithm(Pass) const { return "plain"; }

  void forward(Threads& threads, const float* input, const float* weights, float* output, std::byte*) const {
    threads.run(sizes_.batch * sizes_.window.outputs(), [&](Index position, int) {
      float* y = output + position * sizes_.output_channels;
      std::fill_n(y, sizes_.output_channels, 0.0F);
      sizes_.window.for_each_source(position, [&](Index tap, Index source) {
        for (Index k = 0; k < sizes_.output_channels; ++k) y[k] += dot(input + at(source, k), weights + filter(k, tap));
      });
    });
  }

  void input_gradient(Threads& threads, const float* output_gradient, const float* weights, float* input_gradient,
                      std::byte*) const {
    threads.run(sizes_.batch * sizes_.window.inputs(), [&](Index position, int) {
      std::fill_n(input_gradient + at(position, 0), sizes_.input_channels, 0.0F);
      sizes_.window.for_each_reader(position, [&](Index tap, Index reader) {
        for (Index k = 0; k < sizes_.output_channels; ++k) {
          add(input_gradient + at(position, k), output_gradient[reader * sizes_.output_channels + k],
              weights + filter(k, tap));
        }
      });
    });
  }

  void weight_gradient(Threads& threads, const float* input, const float* output_gradient, float* weight_gradient,
                       std::byte*) const {
    threads.run(sizes_.output_channels, [&](Index k, int) {
      std::fill_n(weight_gradient + filter(k, 0), sizes_.window.taps() * inputs_, 0.0F);
      for (Index position = 0; position < sizes_.batch * sizes_.window.outputs(); ++position) {
        sizes_.window.for_each_source(position, [&](Index tap, Index source) {
          add(weight_gradient + filter(k, tap), output_gradient[position * sizes_.output_channels + k],
              input + at(source, k));
        });
      }
    });
  }

 private:
  Index at(Index position, Index k) const { return position * sizes_.input_channels + k / outputs_ * inputs_; }
  Index filter(Index k, Index tap) const { return (k * sizes_.window.taps() + tap) * inputs_; }

  float dot(const float* a, const float* b) const {
    Vector total{};
    for (Index c = 0; c < inputs_; c += Vector::width) {
      total += Vector::load(a + c, inputs_ - c) * Vector::load(b + c, inputs_ - c);
    }
    return sum(total);
  }

  void add(float* y, float a, const float* x) const {
    for (Index c = 0; c < inputs_; c += Vector::width) {
      (Vector::load(y + c, inputs_ - c) + a * Vector::load(x + c, inputs_ - c)).store(y + c, inputs_ - c);
    }
  }

  ops::ConvolutionSizes sizes_;
  Index inputs_;
  Index outputs_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
