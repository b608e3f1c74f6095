#include "lockstep/cpu/device.hpp"
#include "support/layer_cases.hpp"

using namespace lockstep;

TEST_CASE("every layer agrees with the float64 reference") {
  test::for_each_layer_case([]<class Net>(std::string name, std::type_identity<Net>) {
    for (const Index batch : {1, 5}) {
      INFO(name, ", batch ", batch);
      test::Comparison<Net>(batch).check(CpuDevice{.threads = 2}, ReferenceDevice{}, 1e-4);
    }
  });
}

TEST_CASE("passes that split into many tasks agree with the reference") {
  using Net = Network<Input<9, 11, 530>, ELU, BatchNorm, MaxPool2d<2, 2>>;
  test::Comparison<Net>(7).check(CpuDevice{.threads = 3}, ReferenceDevice{}, 1e-4);
}

TEST_CASE("batch norm keeps its accuracy when the mean dwarfs the deviation") {
  const Network<Input<500, 2>, BatchNorm> net;
  std::vector<float> values = test::normal_values(8000, Random(1));
  for (float& value : values) value += 3000;
  Inputs inputs;
  inputs.add(values.data(), {8, 500, 2});
  const auto output = [&]<class Device>(Device device) {
    using B = typename Device::Backend;
    Executor<B> executor(device, net.model(), KernelMakers<B>::template of<decltype(net)::Root>());
    return differentiate(executor, inputs, {}).output;
  };
  CHECK(test::relative_error(output(CpuDevice{}), output(ReferenceDevice{})) < 1e-4);
}
