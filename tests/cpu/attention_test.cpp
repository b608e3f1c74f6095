// The CPU's tiled attention against the reference, which keeps all scores.
#include "lockstep/cpu/device.hpp"
#include "support/layer_cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

static_assert(Network<Input<2, 8>, TransformerBlock<8, 2, LayerScale<0.0>>>::parameter_count == 872 + 16);

namespace {
void compare(Index batch, auto... layers) {
  Comparison(case_of("", layers...).make(), batch).check(CpuDevice{.threads = 2}, 1e-4);
}

template <class Net>
Derivatives derivatives(const Net& net, Index batch, int threads) {
  Executor<cpu::Backend> executor(CpuDevice{threads}, net.model(), case_kernels<cpu::Backend>());
  const RandomInputs samples(net.model().graph(), batch, Random(1));
  return differentiate(executor, samples.inputs, [](Index i) { return Random(2).normal(i); });
}
}  // namespace

TEST_CASE("attention over many chunks of queries and keys agrees with the reference") {
  compare(1, Input<301, 8>{}, Input<229, 8>{}, Input<229, 5>{},
          as_layer([](auto q, auto k, auto v) { return attention(q, k, v, {.scale = 2}); }));
  compare(2, Input<263, 20>{}, MultiHeadAttention<20, 2, Causal>{});
  compare(2, Input<2, 19, 133>{}, Input<2, 133, 1>{}, as_layer([](auto x, auto bias) {
            const auto tokens = transpose(x);
            return attention(tokens, flip<1>(tokens), slice<2, 0, 19, 2>(tokens), bias * transpose(bias),
                             {.causal = true});
          }));
}

TEST_CASE("attention's inputs broadcast, and need not all have gradients") {
  compare(3, Input<11, 6>{}, as_layer([](auto x) { return attention(parameter<"queries", 2, 4, 6>(x), x, x); }));
  compare(3, Input<11, 6>{},
          as_layer([](auto x) { return attention(detach(x), x, detach(x)) + attention(x, detach(x), x); }));
  compare(2, Input<3, 7, 8>{}, Input<7, 7>{}, BiasedSelfAttention<8, 4>{});
  compare(2, Input<3, 7, 8>{}, TimeDistributed<TransformerBlock<8, 2>>{});
}

TEST_CASE("attention has the same bits on any number of threads") {
  const Network<Input<600, 8>, MultiHeadAttention<8, 1, Causal>> net;
  const Derivatives one = derivatives(net, 1, 1), many = derivatives(net, 1, 5);
  CHECK((one.output == many.output && one.inputs == many.inputs && one.variables == many.variables));
}

TEST_CASE("a query whose keys are all masked gives zeros, a huge bias is harmless, and NaN passes through") {
  const auto biased = as_layer([](auto x, auto bias) { return attention(x * 0, x, x, bias); });
  const Network<Input<2, 1>, Input<2, 2>, std::remove_const_t<decltype(biased)>> net;
  Tensor<float, Dynamic, 2, 1> x(2);
  Tensor<float, Dynamic, 2, 2> bias(2);
  std::ranges::copy(std::array{1.0F, 3.0F, 1.0F, 3.0F}, x.begin());
  std::ranges::copy(std::array{-INFINITY, -INFINITY, -1e30F, -1e30F, -INFINITY, 0.0F, NAN, 0.0F}, bias.begin());
  const decltype(net) twin;  // a network keeps the device that it first ran on
  for (const auto& y : {net(x, bias), twin.operator()<ReferenceDevice>(x, bias)}) {
    CHECK((y[0] == 0 && y[1] == 2 && y[2] == 3));
    CHECK(std::isnan(y[3]));
  }
}

TEST_CASE("attention's memory is linear in the tokens, in both passes") {
  const Network<Input<Dynamic, 16>, MultiHeadAttention<16, 2>> net;
  Executor<cpu::Backend> executor(CpuDevice{2}, net.model(), case_kernels<cpu::Backend>());
  const auto bytes = [&](Index tokens) { return executor.memory_bytes({1, {{Dims{tokens, 16}}}, Mode::training}, 0); };
  CHECK(bytes(40'000) < 4.1 * static_cast<double>(bytes(10'000)));
}
