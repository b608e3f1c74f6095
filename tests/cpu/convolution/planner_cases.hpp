// The plans for every kind of vector unit, whichever this machine has.
#pragma once

#include "cpu/convolution/convolution_case.hpp"

namespace lockstep::test::planner {

using namespace cpu::convolution;

/// SSE, NEON, AVX2 and AVX-512.
inline constexpr std::array<VectorUnit, 4> vector_units{{{4, 16}, {4, 32}, {8, 16}, {16, 32}}};

/// Calls `check(sizes, unit)` for three of ResNet-18's 3x3 layers at batch 1.
void for_each_layer(auto check) {
  for (const VectorUnit unit : vector_units) {
    for (const int side : {7, 14, 56}) {
      INFO(unit.registers, " registers of ", unit.width, " floats, side ", side);
      check(ops::ConvolutionSizes{{{}, same(side), same(side)}, 1, 3584 / side, 3584 / side}, unit);
    }
  }
}

TEST_CASE("a layer at batch 1 has work for many threads") {
  for_each_layer([](const ops::ConvolutionSizes& sizes, VectorUnit unit) {
    const PassPlan plan = choose_plan(sizes, Pass::forward, 64, Use::inference, winograd_forms<>, unit);
    CHECK(LoopNest(plan.product(sizes, Pass::forward), plan.blocking).tasks_in_slice() >= 12);
  });
}

TEST_CASE("the planner's shortlist holds the cheapest plan, and its lower bound is one") {
  for_each_layer([](const ops::ConvolutionSizes& sizes, VectorUnit unit) {
    const auto cycles = [&](const PassPlan& plan) {
      const Product product = plan.product(sizes, Pass::forward);
      const double found = BlockingSearch(product, Pass::forward).best().cycles;
      CHECK(CostModel::least_cycles(product) <= found);
      return found;
    };
    const double chosen = cycles(choose_plan(sizes, Pass::forward, 2, Use::inference, winograd_forms<>, unit));
    for (const Forms& forms : accurate_forms(sizes.window, winograd_forms<>)) {
      CHECK(chosen <= cycles({.forms = forms, .keeps_weights = true, .unit = unit}));
    }
  });
}

TEST_CASE("the number of threads changes no sum of a plan") {
  for_each_layer([](const ops::ConvolutionSizes& sizes, VectorUnit unit) {
    for (const Pass pass : all_passes) {
      const auto order_of_sums = [&](int threads) {
        const Use use = pass == Pass::forward ? Use::inference : Use::training;
        const PassPlan plan = choose_plan(sizes, pass, threads, use, winograd_forms<>, unit);
        return std::tuple(plan.forms[1], plan.forms[2], plan.mirrored, plan.blocking.depth, plan.blocking.slice,
                          plan.blocking.slices_take_turns());
      };
      CHECK(order_of_sums(1) == order_of_sums(64));
    }
  });
}

}  // namespace lockstep::test::planner
