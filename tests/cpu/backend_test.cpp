#include "lockstep/cpu/device.hpp"
#include "support/layer_cases.hpp"

using namespace lockstep;

TEST_CASE("every layer agrees with the float64 reference") {
  for (const test::LayerCase& each : test::layer_cases()) {
    for (const Index batch : {1, 5}) {
      INFO(each.name, ", batch ", batch);
      test::Comparison(each.make(), batch).check(CpuDevice{.threads = 2}, 1e-4);
    }
  }
}

static void check_covers(const graph::Repertoire& uses, const graph::Graph& graph) {
  for (const graph::NodeGroup& group : graph::group_nodes(graph, 2, cpu::Backend::fusion)) {
    if (group.kind != graph::NodeGroup::Kind::convolution) continue;
    const std::vector<bool> gradients(graph.nodes.size(), true);
    const KernelContext context{graph, group, 2, true, false, false, gradients};
    const graph::FusedConvolution& block = group.fused;
    if (!cpu::DirectConvolutionKernel<cpu::Backend>::suits(context))
      CHECK(group.output().shape.channels() % uses.channels == 0);
    if (block.norm) CHECK(uses.norms);
    if (block.pool) CHECK(uses.pools);
    if (block.pool && !ops::PoolTaps(block.pool->as<ops::MaxPool>()->window).tiles()) CHECK(uses.overlaps);
    if (!block.convolution) continue;
    const ops::ConvolutionSizes sizes = context.convolution_sizes();
    if (sizes.groups > 1) CHECK(uses.groups);
    for (const ops::Axis& axis : sizes.window) CHECK((uses.taps >> axis.phase_taps() & 1U) == 1);
  }
}

TEST_CASE("a header-only program compiles every kernel that its blocks run") {
  for (const test::LayerCase& each : test::layer_cases()) {
    INFO(each.name);
    check_covers(each.repertoire, each.make().graph());
  }
  using Open = Network<Input<Dynamic, 16>, MaxPool1d<2, Valid>, Conv1d<6, Dynamic, Stride<2>, Same>, BatchNorm>;
  const std::array<Dims, 1> odd{Dims{9, 16}};
  check_covers(graph::census_of<Open::Root>.repertoire, graph::build<Open::Root>({.classes = 3, .inputs = odd}));
}

TEST_CASE("a header-only program compiles no kernel that its blocks cannot run") {
  using Net = Network<Input<8, 8, 3>, Conv2d<3, 3, 32>, ReLU, MaxPool2d<2, 2>, GlobalAvgPool, Dense<6>>;
  constexpr graph::Repertoire uses = graph::census_of<Net::Root>.repertoire;
  CHECK(uses.taps == (1U << 1 | 1U << 3));
  CHECK(uses.channels == 16);
  CHECK_FALSE((uses.groups || uses.norms || uses.overlaps));
}

TEST_CASE("passes that split into many tasks agree with the reference") {
  using Net = Network<Input<9, 11, 530>, ELU, BatchNorm, MaxPool2d<2, 2>>;
  test::Comparison(Net{}.model(), 7).check(CpuDevice{.threads = 3}, 1e-4);
}

TEST_CASE("an LSTM agrees with the reference when rows share a task") {
  test::Comparison(test::model_of<Input<4, 3>, LSTM<20>>(), 50).check(CpuDevice{.threads = 2}, 1e-4);
}

template <class... Layers>
static void check_on_cpu(Mode mode = Mode::differentiation) {
  test::Comparison(test::model_of<Layers...>(), 3, mode).check(CpuDevice{.threads = 2}, 1e-4);
}

TEST_CASE("blocks that add a shortcut agree with the reference") {
  using Image = Input<7, 6, 11>;
  using Conv = Conv2d<3, 3, 11>;
  using Normed = Sequential<Conv, BatchNorm>;
  using Projected = Residual<Sequential<Conv2d<3, 3, 20, Stride<2>, Pad<1>>, BatchNorm>,
                             Sequential<Conv2d<1, 1, 20, Stride<2>, Valid>, BatchNorm>>;
  check_on_cpu<Image, Residual<Normed>, ReLU, Residual<Sequential<Normed, ReLU, Normed>>, Projected, ReLU>();
  check_on_cpu<Image, Residual<Conv>, ReLU, Residual<Residual<Conv>>, Residual<Sequential<Conv, ReLU>>, ELU>();
  check_on_cpu<Image, Residual<Conv2d<3, 3, 11, Groups<11>>>, Residual<BatchNorm>, ReLU, MaxPool2d<2, 2>>();
  check_on_cpu<Image, Residual<Conv, Frozen<Normed>>, ReLU, Frozen<Residual<Normed>>, ReLU>(Mode::training);
  check_on_cpu<Image, Frozen<Sequential<Normed, ELU>>, Residual<Normed>, ReLU>(Mode::training);
}

TEST_CASE("inference never uses weights that it kept before a change, or that another batch has overwritten") {
  using Net = Network<Input<12, 12, 16>, Conv2d<3, 3, 32>, ReLU, Conv2d<3, 3, 16>>;
  Net net;
  Executor<cpu::Backend> cpu(CpuDevice{.threads = 2}, net.model(), KernelMakers<cpu::Backend>::of<Net::Root>());
  Executor<ReferenceBackend> plain(ReferenceDevice{}, net.model(), KernelMakers<ReferenceBackend>::of<Net::Root>());
  for (Index call = 0; const Index batch : {4, 4, 4, 1, 4, 1, 1}) {
    if (++call % 4 == 3) net.set_variable("0.weight", test::normal_values(Index{32} * 9 * 16, Random(1).fork(call)));
    const Dims dims{batch, 12, 12, 16};
    const std::vector<float> samples = test::normal_values(dims.size(), Random(2).fork(call));
    Inputs inputs;
    inputs.add(samples.data(), dims);
    std::vector<float> actual(samples.size()), expected(samples.size());
    cpu.predict(inputs, {}, actual.data());
    plain.predict(inputs, {}, expected.data());
    CHECK(test::relative_error(actual, expected) < 1e-4);
  }

  const std::vector<Profile> profiles = cpu.take_profiles();
  REQUIRE(profiles.size() == 2);
  CHECK(profiles[1].runs == 4);
  const KernelProfile& first = profiles[1].kernels.at(1);
  CHECK(first.kinds == "Conv2d+ReLU");
  CHECK(first.algorithm.ends_with("weights kept"));
  CHECK(first.flops == 2 * 4 * 12 * 12 * 32 * 9 * 16);
  CHECK(to_string(profiles[1]).find(first.algorithm) != std::string::npos);
  CHECK(cpu.take_profiles().empty());
}

TEST_CASE("average pools with large windows agree with the reference") {
  check_on_cpu<Input<14, 15, 16>, AvgPool2d<12, 12, Stride<2>, Pad<3>>>();
  check_on_cpu<Input<300, 3>, AvgPool1d<200>>();
}

template <class Net>
static double norm_error(const std::vector<float>& values, const Dims& dims) {
  const Net net;
  Inputs inputs;
  inputs.add(values.data(), dims);
  const auto output = [&]<class Device>(Device device) {
    using B = typename Device::Backend;
    Executor<B> executor(device, net.model(), KernelMakers<B>::template of<typename Net::Root>());
    return differentiate(executor, inputs, {}).output;
  };
  return test::relative_error(output(CpuDevice{}), output(ReferenceDevice{}));
}

static double batch_norm_error(const std::vector<float>& values) {
  return norm_error<Network<Input<1>, BatchNorm>>(values, {std::ssize(values), 1});
}

TEST_CASE("one outlier, wherever it lies, leaves a norm's variance right") {
  for (const std::size_t place : {0UL, 1UL, 500'000UL, 999'999UL}) {
    std::vector<float> values = test::normal_values(1'000'000, Random(1));
    values[place] = 65535;
    CHECK(batch_norm_error(values) < 1e-5);
    CHECK(norm_error<Network<Input<1'000'000, 1>, GroupNorm<1>>>(values, {1, 1'000'000, 1}) < 1e-5);
  }
}

TEST_CASE("every activation fuses into the convolution or dense layer before it") {
  const auto check = []<class... Kinds>(TypeList<Kinds...>) {
    const graph::Graph graph =
        graph::build<Sequential<Input<4, 4, 3>, Sequential<Conv2d<3, 3, 5>, Kinds, Dense<3>, Kinds>...>>({});
    CHECK(graph::group_nodes(graph, 1, cpu::Backend::fusion).size() == 1 + 2 * sizeof...(Kinds));
  };
  check(TypeList<ReLU, ReLU6, LeakyReLU<>, ELU, Sigmoid, HardSigmoid, Tanh, SiLU, HardSwish, GELU, TanhGELU>{});
}

TEST_CASE("batch norm keeps its accuracy when the mean dwarfs the deviation") {
  std::vector<float> values = test::normal_values(4000, Random(1));
  for (float& value : values) value += 1000;
  CHECK(batch_norm_error(values) < 1e-4);
}

TEST_CASE("batch norm keeps its accuracy over millions of values, most of them equal") {
  std::vector<float> values = test::normal_values(4'000'000, Random(1));
  for (float& value : values) value = std::max(value - 1, 0.0F);
  values[0] = 0.3F;
  CHECK(batch_norm_error(values) < 1e-6);
}
