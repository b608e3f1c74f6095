#include "lockstep/cpu/device.hpp"
#include "support/layer_cases.hpp"

using namespace lockstep;

TEST_CASE("every layer agrees with the float64 reference") {
  test::for_each_layer_case([]<class Net>(const std::string& name, std::type_identity<Net>) {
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

static double batch_norm_error(const std::vector<float>& values) {
  using Net = Network<Input<1>, BatchNorm>;
  const Net net;
  Inputs inputs;
  inputs.add(values.data(), {std::ssize(values), 1});
  const auto output = [&]<class Device>(Device device) {
    using B = typename Device::Backend;
    Executor<B> executor(device, net.model(), KernelMakers<B>::template of<Net::Root>());
    return differentiate(executor, inputs, {}).output;
  };
  return test::relative_error(output(CpuDevice{}), output(ReferenceDevice{}));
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
