#include <ranges>

#include "cpu/convolution/allocation_count.hpp"
#include "cpu/convolution/convolution_case.hpp"
#include "cpu/convolution/planner_cases.hpp"

using namespace lockstep;
using namespace lockstep::test;
using namespace lockstep::cpu::convolution;

namespace {

constexpr Forms all_direct{{&direct_form, &direct_form, &direct_form}};

/// Checks all three passes through the public interface, on one thread and on several. Returns the forward algorithm.
std::string check_planned(const ops::ConvolutionSizes& sizes, Random random) {
  const ConvolutionCase example(sizes, random);
  cpu::Threads one(1), several(7);
  const auto check = [&](Pass pass, Use use) {
    const auto for_one = choose_kernel(sizes, pass, one.count(), use);
    CHECK(example.check(pass, *for_one, one) ==
          example.check(pass, *choose_kernel(sizes, pass, several.count(), use), several));
    return std::string(for_one->name());
  };
  check(Pass::forward, Use::inference);
  check(Pass::input_gradient, Use::training);
  check(Pass::weight_gradient, Use::training);
  return check(Pass::forward, Use::training);
}

Blocking random_blocking(Dice& dice, const BlockingSearch& search) {
  for (;;) {
    const Blocking tasks{.rows = dice.one_of(search.rows),
                         .columns = dice.one_of(search.columns),
                         .share_left = dice.between(0, 2) == 0,
                         .share_right = dice.between(0, 2) == 0};
    const Index depth = dice.one_of(search.depths);
    const Blocking blocking = search.sliced(tasks, depth, dice.between(1, 4));
    if (search.allows(blocking)) return blocking;
  }
}

/// Checks all three passes with these forms, both ways round, under random blockings.
void check_forms(const ops::ConvolutionSizes& sizes, const Forms& forms, Dice& dice) {
  const ConvolutionCase example(sizes, dice.random);
  cpu::Threads one(1), several(3);
  for (const Pass pass : all_passes) {
    for (const bool mirrored : {false, true}) {
      PassPlan plan{
          .forms = forms, .mirrored = mirrored, .keeps_weights = pass == Pass::forward && dice.between(0, 1) == 0};
      plan.blocking = random_blocking(dice, BlockingSearch(plan.product(sizes, pass), pass));
      const TiledPass kernel(sizes, pass, plan);
      const Blocking& b = plan.blocking;
      INFO(fmt::format("{}, mirrored {}, blocks {}x{}x{}, slice {}, shared {} {}", kernel.name(), mirrored, b.rows,
                       b.columns, b.depth, b.slice, b.share_left, b.share_right));
      CHECK(example.check(pass, kernel, one) == example.check(pass, kernel, several));
    }
  }
}

ops::ConvolutionSizes random_channels(Dice& dice, Index groups = 1) {
  constexpr std::array counts{1, 2, 3, 5, 8, 16, 17, 32, 35};
  return {.batch = dice.between(1, 3),
          .input_channels = groups * dice.one_of(counts),
          .output_channels = groups * dice.one_of(counts),
          .groups = groups};
}

/// Any window of the given rank.
ops::ConvolutionSizes random_sizes(Dice& dice, int rank) {
  auto sizes = random_channels(dice, dice.one_of(std::array{1, 1, 1, 2, 3}));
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
  for (const Form& form : winograd_forms<> | std::views::join) {
    for (int axis = 0; axis < 3; ++axis) {
      auto sizes = random_channels(dice);
      for (ops::Axis& other : sizes.window) other = random_axis(dice, 3, dice.between(1, 2));
      sizes.window[axis] = random_axis(dice, 20, form.taps());
      Forms forms = all_direct;
      forms[axis] = &form;
      check_forms(sizes, forms, dice);
    }
  }
}

TEST_CASE("any mix of forms is right for any window") {
  for (int seed = 0; seed < 150; ++seed) {
    Dice dice{Random(2).fork(seed)};
    const auto sizes = random_sizes(dice, 1 + seed % 3);
    check_forms(sizes, dice.one_of(accurate_forms(sizes.window, winograd_forms<>)), dice);
  }
}

TEST_CASE("the least accurate tile that the planner admits is accurate enough over many channels") {
  for (const ops::Window& window : {ops::Window{same(4), same(7), same(7)}, ops::Window{{}, same(14), same(14)}}) {
    const auto variance = [](const Forms& f) {
      return f[0]->error_variance * f[1]->error_variance * f[2]->error_variance;
    };
    Dice dice{Random(3)};
    check_forms({window, 1, 512, 8}, std::ranges::max(accurate_forms(window, winograd_forms<>), {}, variance), dice);
  }
}

TEST_CASE("training's forward pass rounds less than the other passes may") {
  const ops::ConvolutionSizes sizes{{same(4), same(14), same(14)}, 2, 256, 8};
  const ConvolutionCase example(sizes, Random(3));
  cpu::Threads threads(1);
  const auto kernel = choose_kernel(sizes, Pass::forward, 1);
  REQUIRE(kernel->name().starts_with("winograd"));
  const Poisoned scratch(kernel->scratch_size(1), 0);
  example.check(
      Pass::forward,
      [&](float* result) { kernel->run(threads, example.operands(Pass::forward, result), scratch.data()); }, 4e-6);
}

TEST_CASE("the direct form is right for any window") {
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice{Random(4).fork(seed)};
    check_forms(random_sizes(dice, seed % 4), all_direct, dice);
  }
}

TEST_CASE("matrix products are right, whether or not they can use their tensors in place") {
  constexpr std::array extents{1, 4, 7, 32, 64, 101, 160};
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice{Random(5).fork(seed)};
    const ops::ConvolutionSizes sizes{
        .batch = dice.one_of(extents), .input_channels = dice.one_of(extents), .output_channels = dice.one_of(extents)};
    check_forms(sizes, all_direct, dice);
  }
}

TEST_CASE("the planned passes are right for any window, with the same bits on any number of threads") {
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice{Random(6).fork(seed)};
    check_planned(random_sizes(dice, seed % 4), dice.random);
  }
}

TEST_CASE("depthwise passes are right for any window") {
  for (int seed = 0; seed < 30; ++seed) {
    Dice dice{Random(7).fork(seed)};
    auto sizes = random_sizes(dice, seed % 4);
    sizes.input_channels = sizes.output_channels = sizes.groups = dice.between(2, 150);
    CHECK(check_planned(sizes, dice.random) == "depthwise");
  }
  // These are cut into several boxes along each axis.
  const ops::Axis strided{.input = 141, .output = 71, .size = 5, .stride = 2, .before = 2};
  CHECK(check_planned({{same(11), same(40), same(70)}, 1, 19, 19, 19}, Random(1)) == "depthwise");
  CHECK(check_planned({{{}, strided, strided}, 2, 3, 3, 3}, Random(2)) == "depthwise");
}

TEST_CASE("narrow groups run together") {
  for (int seed = 0; seed < 20; ++seed) {
    Dice dice{Random(9).fork(seed)};
    auto sizes = random_sizes(dice, seed % 4);
    sizes.groups = Index{2} * dice.between(1, 12);
    sizes.input_channels = sizes.groups * dice.between(1, 2);
    sizes.output_channels = sizes.groups * 2;
    CHECK(check_planned(sizes, dice.random).ends_with("groups merged"));
  }
}

TEST_CASE("layers of many tasks get the algorithm that suits them") {
  const Random random(8);
  CHECK(check_planned({{same(8), same(13), same(14)}, 2, 24, 40}, random).starts_with("winograd"));
  CHECK(check_planned({{same(8), same(28), same(27)}, 2, 3, 32}, random).starts_with("winograd"));
  CHECK(check_planned({{{}, same(12, 5), same(12, 5)}, 6, 32, 32}, random).starts_with("winograd"));
  CHECK(check_planned({{{}, same(30, 1), same(30, 1)}, 3, 64, 48}, random) == "direct");
  CHECK(check_planned({{}, 8, 1024, 512}, random) == "direct");
  CHECK(check_planned({{}, 3, 1029, 510}, random) == "dot products");
  CHECK(check_planned({{{}, same(40), same(41)}, 2, 36, 36, 36}, random) == "depthwise");
}

TEST_CASE("scratch stays bounded however large the batch") {
  for (const Index batch : {1, 4, 64, 4096}) {
    const ops::ConvolutionSizes sizes{{same(8), same(28), same(28)}, batch, 256, 512};
    for (const Pass pass : all_passes) CHECK(choose_kernel(sizes, pass, 2)->scratch_size(2) < 25'000'000);
  }
}

TEST_CASE("the passes allocate nothing") {
  cpu::Threads threads(3);
  for (const Index groups : {1, 8, 32}) {
    const ops::ConvolutionSizes sizes{{{}, same(30), same(30)}, 2, 32, 32, groups};
    const ConvolutionCase example(sizes, Random(1));
    for (const Pass pass : all_passes) {
      const Index before_planning = allocation_count();
      const auto kernel = choose_kernel(sizes, pass, threads.count());
      REQUIRE(allocation_count() > before_planning);
      const Poisoned scratch(kernel->scratch_size(threads.count()), 0);
      example.check(pass, [&](float* result) {
        const Index before = allocation_count();
        kernel->run(threads, example.operands(pass, result), scratch.data());
        const Index made = allocation_count() - before;
        CHECK(made == 0);
      });
    }
  }
}
