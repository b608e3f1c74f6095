// Seeded graphs with views, fan-out, shared weights, recomputed parts and several outputs.
#include <map>

#include "lockstep/cpu/device.hpp"
#include "support/layer_cases.hpp"

using namespace lockstep;

namespace {
std::uint64_t graph_seed = 0;

/// Every value is 8x8x8, so any two can be combined. It is lowered only at run time.
struct RandomGraph {
  template <class H>
  static H grow(const H& a, const H& b, Index choice) {
    using Block = Sequential<Conv2d<3, 3, 8>, BatchNorm, ELU>;
    // clang-format off
    switch (choice) {
      case 0: return a + b;
      case 1: return layer<Tanh>(a * b) - a;
      case 2: return a / (b * b + 1) * 2;
      case 3: return permute<2, 0, 1>(a);
      case 4: return flip<1>(transpose(a));
      case 5: return concat<2>(slice<2, 0, 8, 2>(a), slice<2, 3, 7>(b));
      case 6: return a - mean<1>(b);
      case 7: return a * unsqueeze<2>(layer<Sigmoid>(sum<2>(b)));
      case 8: return matmul(softmax(a), b);
      case 9: return layer<"dense", Dense<8>>(a);
      case 10: return layer<ReLU>(layer<"conv", Conv2d<3, 3, 8>>(a) + b);
      case 11: return layer<"block", Block>(a);
      case 12: return layer<"again", Recompute<Residual<Sequential<Block, Dropout<0.2>, Dense<8>>>>>(a);
      case 13: return layer<"norm", LayerNorm>(a) + parameter<"table", 8, 8>(a);
      case 14: return reshape<8, 8, 8>(permute<1, 0, 2>(reshape<4, 16, 8>(a)));
      case 15: return layer<"frozen", Frozen<Block>>(a) + detach(b);
      default: return layer<GELU>(layer<"dense", Dense<8>>(roll<0, 3>(a)));
    }
    // clang-format on
  }

  static auto forward(auto first, auto second) {
    const Random random(graph_seed);
    Index counter = 0;
    std::vector values{first, second};
    const auto pick = [&] {  // the latest more often, so that graphs are deep as well as wide
      const Index back = std::min(random.below(counter, std::ssize(values)), random.below(counter + 1, 6));
      counter += 2;
      return values.end()[-1 - back];
    };
    for (int node = 0; node < 14; ++node) {
      const auto a = pick(), b = pick();
      values.push_back(grow(a, b, random.below(counter++, 17)));
    }
    const auto early = pick();
    return std::tuple{values.back() + first * second, early, pick()};
  }
};

Model random_model(std::uint64_t seed) {
  graph_seed = seed;
  return detail::make_model(graph::build<Sequential<Input<8, 8, 8>, Input<8, 8, 8>, RandomGraph>>, {.seed = seed},
                            "random");
}

/// Takes lifetimes from the launches alone, and not from what the arena was told.
int overlaps_in(const graph::MemoryPlan& plan) {
  std::map<graph::Arena::Slot, std::pair<int, int>> lives;
  int time = 0;
  const auto use = [&](const std::vector<graph::Arena::Slot>& slots) {
    for (const auto slot : slots) {
      if (slot != graph::Arena::none) lives.try_emplace(slot, time, time).first->second.second = time;
    }
  };
  const auto run = [&](const std::vector<graph::Launch>& launches) {
    for (const graph::Launch& launch : launches) {
      use(launch.inputs), use(launch.input_gradients), use(launch.cleared);
      use({launch.output, launch.output_gradient, launch.saved, launch.scratch, launch.kept});
      for (const auto& each : launch.accumulations) use({each.total, each.part});
      for (const auto& each : launch.partial_gradients) use({each.part});
      ++time;
    }
  };
  run(plan.forward);
  use(plan.outputs), use(plan.heads);
  ++time;
  run(plan.backward);
  int overlaps = 0;
  for (const auto& [a, life] : lives) {
    for (const auto& [b, other] : lives) {
      const auto &x = plan.arena[a], &y = plan.arena[b];
      const bool together = life.first <= other.second && other.first <= life.second;
      overlaps += a < b && together && std::max(x.offset, y.offset) < std::min(x.offset + x.bytes, y.offset + y.bytes);
    }
  }
  return overlaps;
}
}  // namespace

TEST_CASE("random graphs agree with the float64 reference") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    INFO("seed ", seed);
    test::Comparison(random_model(seed), 3).check(CpuDevice{.threads = 2}, 1e-4);
    test::Comparison(random_model(seed), 2, Mode::training).check(CpuDevice{.threads = 1}, 1e-4);
  }
}

TEST_CASE("no two live buffers of a random graph overlap") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    INFO("seed ", seed);
    Executor<cpu::Backend> executor(CpuDevice{1}, random_model(seed), test::case_kernels<cpu::Backend>());
    const RandomInputs samples(executor.model.graph(), 3, Random(1));
    for (const Mode mode : {Mode::inference, Mode::training, Mode::differentiation}) {
      CHECK(overlaps_in(executor.program({3, samples.inputs.shapes, mode}).plan()) == 0);
    }
  }
}
