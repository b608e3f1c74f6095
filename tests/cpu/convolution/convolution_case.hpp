// Random convolutions with their float64 answers, and buffers that expose any stray access.
#pragma once

#include <doctest/doctest.h>

#include <memory>
#include <new>
#include <span>

#include "lockstep/core/format.hpp"
#include "lockstep/cpu/convolution.hpp"
#include "support/numbers.hpp"

namespace lockstep::test {

using Pass = cpu::convolution::Pass;
inline constexpr std::array all_passes{Pass::forward, Pass::input_gradient, Pass::weight_gradient};

/// Successive draws from a stream.
struct Dice {
  Random random;
  Index counter = 0;

  int between(int low, int high) { return low + static_cast<int>(random.below(counter++, high - low + 1)); }
  auto one_of(const auto& choices) {
    return choices[static_cast<std::size_t>(random.below(counter++, std::ssize(choices)))];
  }
};

inline ops::Axis same(int extent, int size = 3) {
  return {.input = extent, .output = extent, .size = size, .before = size / 2};
}

/// Pads each end by any amount up to the filter's reach, or leaves inputs over at the far end. Some tap reads an input.
inline ops::Axis random_axis(Dice& dice, int most_outputs, int size, int stride = 1, int dilation = 1) {
  ops::Axis axis{.output = dice.between(1, most_outputs), .size = size, .stride = stride, .dilation = dilation};
  axis.before = dice.between(0, axis.reach() - (axis.output == 1 ? 1 : 0));
  const int after = dice.between(1 - stride, axis.reach() / 2);
  axis.input = std::max({stride, dilation, (axis.output - 1) * stride + axis.reach() - axis.before - after});
  return axis;
}

inline std::string describe(const ops::ConvolutionSizes& sizes) {
  auto text = fmt::format("batch {}, {} -> {} in {} groups", sizes.batch, sizes.input_channels, sizes.output_channels,
                          sizes.groups);
  for (const ops::Axis& a : sizes.window) {
    text += fmt::format("; {} -> {} size {} stride {} dilation {} before {}", a.input, a.output, a.size, a.stride,
                        a.dilation, a.before);
  }
  return text;
}

/// Exactly `size` floats, all NaN, that start `offset` floats after a cache line does.
class Poisoned {
 public:
  Poisoned(Index size, Index offset)
      : storage_(static_cast<float*>(operator new(static_cast<std::size_t>(size + offset) * sizeof(float), line))),
        floats_(storage_.get() + offset, static_cast<std::size_t>(size)) {
    std::ranges::fill(floats_, std::numeric_limits<float>::quiet_NaN());
  }

  float* data() const { return floats_.data(); }
  std::span<float> floats() const { return floats_; }

 private:
  static constexpr std::align_val_t line{64};
  struct Free {
    void operator()(float* storage) const { operator delete(storage, line); }
  };
  std::unique_ptr<float, Free> storage_;
  std::span<float> floats_;
};

class ConvolutionCase {
 public:
  ConvolutionCase(const ops::ConvolutionSizes& sizes, Random random)
      : input(sizes.input_size(), 1),
        weights(sizes.weight_size(), 3),
        output_gradient(sizes.output_size(), 5),
        description_(describe(sizes)),
        channels_(sizes.output_channels) {
    for (Index label = 0; const Poisoned* tensor : {&input, &weights, &output_gradient}) {
      std::span<float> floats = tensor->floats();
      fill_normal(floats, random.fork(label++));
    }
    compute_answers(sizes);
  }

  /// Calls `compute(result)`, compares the result with the answer, and returns its bits.
  std::vector<std::byte> check(Pass pass, auto compute, double tolerance = 1e-4) const {
    const std::vector<double>& answer = answers_[static_cast<Index>(pass)];
    const Poisoned result(std::ssize(answer), 7);
    compute(result.data());
    INFO(description_, "; pass ", static_cast<int>(pass));
    REQUIRE(relative_error(result.floats(), answer) < tolerance);
    const auto bytes = std::as_bytes(result.floats());
    return {bytes.begin(), bytes.end()};
  }

  cpu::convolution::Tensors operands(Pass pass, float* result) const {
    if (pass == Pass::forward) return {input.data(), weights.data(), result};
    return {output_gradient.data(), pass == Pass::input_gradient ? weights.data() : input.data(), result};
  }

  /// Checks a kernel, with its weights kept if it keeps them, and returns the result's bits.
  std::vector<std::byte> check(Pass pass, const cpu::convolution::PassKernel& kernel, cpu::Threads& threads) const {
    INFO(kernel.name());
    const Poisoned scratch(kernel.scratch_size(threads.count()), 0), kept(kernel.kept_size(), 0);
    if (kernel.kept_size() > 0) kernel.keep(threads, weights.data(), kept.data(), scratch.data());
    const auto run = [&](cpu::convolution::Tensors tensors) {
      tensors.kept = kept.data();
      std::ranges::fill(scratch.floats(), std::numeric_limits<float>::quiet_NaN());
      kernel.run(threads, tensors, scratch.data());
    };
    if (pass == Pass::forward) check_finish(run);
    if (kernel.accumulates()) {
      check(pass, [&](float* result) {
        const std::span<float> floats(result, answers_[static_cast<Index>(pass)].size());
        std::ranges::fill(floats, 1.0F);
        auto tensors = operands(pass, result);
        tensors.accumulate = true;
        run(tensors);
        for (float& value : floats) value -= 1;
      });
    }
    return check(pass, [&](float* result) { run(operands(pass, result)); });
  }

  Poisoned input, weights, output_gradient;

 private:
  void check_finish(auto run) const {
    const std::vector<float> scale = normal_values(channels_, Random(1)), shift = normal_values(channels_, Random(2));
    std::vector<double> answer = answers_[0];
    for (Index i = 0; double& y : answer) {
      y = std::max<double>(y * scale.data()[i % channels_] + shift.data()[i % channels_] + output_gradient.data()[i],
                           0);
      ++i;
    }
    const Poisoned result(std::ssize(answer), 7);
    auto tensors = operands(Pass::forward, result.data());
    tensors.finish = {scale.data(), shift.data(), output_gradient.data(), {ops::Activation::Kind::relu}};
    run(tensors);
    INFO(description_, "; finished");
    REQUIRE(relative_error(result.floats(), answer) < 1e-4);
  }

  void compute_answers(const ops::ConvolutionSizes& sizes) {
    answers_[0].resize(output_gradient.floats().size());
    answers_[1].resize(input.floats().size());
    answers_[2].resize(weights.floats().size());
    const float *x = input.data(), *w = weights.data(), *dy = output_gradient.data();
    double *y = answers_[0].data(), *dx = answers_[1].data(), *dw = answers_[2].data();
    const Index inputs = sizes.input_channels / sizes.groups, outputs = sizes.output_channels / sizes.groups;
    for (Index position = 0; position < sizes.batch * sizes.window.outputs(); ++position) {
      sizes.window.for_each_source(position, [&](Index tap, Index source) {
        for (Index k = 0; k < sizes.output_channels; ++k) {
          const Index o = position * sizes.output_channels + k,
                      i = source * sizes.input_channels + k / outputs * inputs;
          const Index f = (k * sizes.window.taps() + tap) * inputs;
          for (Index c = 0; c < inputs; ++c) {
            y[o] += double{x[i + c]} * w[f + c];
            dx[i + c] += double{dy[o]} * w[f + c];
            dw[f + c] += double{dy[o]} * x[i + c];
          }
        }
      });
    }
  }

  std::string description_;
  Index channels_;
  Array<std::vector<double>, 3> answers_;
};

}  // namespace lockstep::test
