#include "cpu_kernels/convolution_case.hpp"

using namespace lockstep;
using namespace lockstep::test;
using namespace lockstep::cpu::convolution;

namespace {

constexpr std::array channel_counts{1, 2, 3, 5, 8, 16, 17, 32, 35};

/// Checks all three passes through the public interface, on one thread and on several.
void check_convolution(const ops::ConvolutionSizes& sizes, Random random) {
  const ConvolutionCase example(sizes, random);
  const float *x = example.input.data(), *w = example.weights.data(), *dy = example.output_gradient.data();
  Array<std::vector<std::byte>, 3> first_bits;
  for (const int count : {1, 5}) {
    cpu::Threads threads(count);
    const cpu::Convolution convolution(sizes, count);
    for (const Pass pass : all_passes) {
      INFO(convolution.algorithm(pass));
      const Poisoned floats(convolution.scratch_bytes(pass) / 4, 0);
      auto* scratch = reinterpret_cast<std::byte*>(floats.data());
      const auto bits = example.check(pass, [&](float* result) {
        if (pass == Pass::forward) convolution.forward(threads, x, w, result, scratch);
        if (pass == Pass::input_gradient) convolution.input_gradient(threads, dy, w, result, scratch);
        if (pass == Pass::weight_gradient) convolution.weight_gradient(threads, x, dy, result, scratch);
      });
      auto& first = first_bits[static_cast<Index>(pass)];
      if (first.empty()) first = bits;
      CHECK(bits == first);
    }
  }
}

/// Checks all three passes with these forms, both ways round, under blockings drawn from those the planner weighs.
void check_forms(const ops::ConvolutionSizes& sizes, const Forms& forms, Dice& dice) {
  const ConvolutionCase example(sizes, dice.random);
  cpu::Threads one(1), three(3);
  for (const Pass pass : all_passes) {
    for (const bool mirrored : {false, true}) {
      Plan plan{.forms = forms, .mirrored = mirrored};
      std::vector<Blocking> blockings;
      for_each_blocking(plan.product(sizes, pass), pass, [&](const Blocking& each) { blockings.push_back(each); });
      const Blocking& b = plan.blocking = dice.one_of(blockings);
      const TiledPass kernel(sizes, pass, plan);
      INFO(fmt::format("{}, mirrored {}, blocks {}x{}x{}, slice {}, shared {} {}", kernel.name(), mirrored, b.rows,
                       b.columns, b.depth, b.slice, b.share_left, b.share_right));
      const auto bits_on = [&](cpu::Threads& threads) {
        const Poisoned scratch(kernel.scratch_size(threads.count()), 0);
        return example.check(
            pass, [&](float* result) { kernel.run(threads, example.operands(pass, result), scratch.data()); });
      };
      CHECK(bits_on(one) == bits_on(three));
    }
  }
}

ops::ConvolutionSizes random_channels(Dice& dice, int most_groups = 1) {
  const Index groups = dice.between(1, most_groups);
  return {.batch = dice.between(1, 3),
          .input_channels = groups * dice.one_of(channel_counts),
          .output_channels = groups * dice.one_of(channel_counts),
          .groups = groups};
}

/// Any window of the given rank.
ops::ConvolutionSizes random_sizes(Dice& dice, int rank) {
  auto sizes = random_channels(dice, dice.between(1, 3));
  for (int axis = 3 - rank; axis < 3; ++axis) {
    const int size = dice.between(1, 10 - 2 * rank), stride = dice.one_of(std::array{1, 1, 1, 2, 2, 3, 4});
    const int dilation = dice.one_of(std::array{1, 1, 1, 2, 3});
    sizes.window[axis] = random_axis(dice, rank == 1 ? 60 : 24 / rank - 2, size, stride, dilation);
  }
  return sizes;
}

}  // namespace

TEST_CASE("every Winograd form is right on every axis") {
  Dice dice{Random(1)};
  for (const Form& form : winograd_forms) {
    for (int axis = 0; axis < 3; ++axis) {
      auto sizes = random_channels(dice);
      for (ops::Axis& other : sizes.window) other = random_axis(dice, 3, dice.between(1, 2));
      sizes.window[axis] = random_axis(dice, 20, form.taps());
      Forms forms{{&direct_form, &direct_form, &direct_form}};
      forms[axis] = &form;
      check_forms(sizes, forms, dice);
    }
  }
}

TEST_CASE("any mix of forms and any blocking is right for any window") {
  for (int seed = 0; seed < 150; ++seed) {
    Dice dice{Random(2).fork(seed)};
    const auto sizes = random_sizes(dice, 1 + seed % 3);
    check_forms(sizes, dice.one_of(candidates(sizes, Pass::forward)).forms, dice);
  }
}

TEST_CASE("the direct form is right for any window") {
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice{Random(3).fork(seed)};
    check_forms(random_sizes(dice, seed % 4), {{&direct_form, &direct_form, &direct_form}}, dice);
  }
}

TEST_CASE("the planned passes are right for any window, with the same bits on any number of threads") {
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice{Random(4).fork(seed)};
    check_convolution(random_sizes(dice, seed % 4), dice.random);
  }
}
