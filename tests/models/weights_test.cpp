// The pretrained architectures' keys, and loading part of a file. bench/peers/check_pretrained.py compares outputs.
#include <doctest/doctest.h>

#include "lockstep/io/safetensors.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/models/classifier.hpp"
#include "lockstep/models/frozen_norms.hpp"
#include "support/numbers.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using namespace lockstep::models;

namespace {

// torchvision's counts. InceptionV3's is without the auxiliary head.
static_assert(ResNet18<>::parameter_count == 11'689'512);
static_assert(ResNet50<>::parameter_count == 25'557'032);
static_assert(InceptionV3<>::parameter_count == 23'834'568);
static_assert(R3d18<>::parameter_count == 33'371'472);
static_assert(R2Plus1d18<>::parameter_count == 31'505'325);

struct TinyBackbone : Splice<Named<"conv", resnet::Conv<3, 4>>, Named<"block", resnet::Basic<8, 2>>, GlobalAvgPool> {
  static constexpr Dims sample{8, 8, 3};
};

using Tensors = std::map<std::string, Dims>;

/// Makes no weights, so it is quick.
template <class Net>
Tensors tensors_of() {
  Tensors tensors;
  for (const auto& variable : graph::build<typename Net::Root>({}).variables)
    tensors[variable.name] = stored_shape(variable);
  return tensors;
}

/// Every value of the first tensor is 1, of the second 2, and so on.
void write_file(const std::filesystem::path& path, const std::vector<std::pair<std::string, Dims>>& tensors) {
  std::vector<safetensors::Source> sources;
  for (const auto& [name, shape] : tensors) {
    const auto fill = [size = shape.size(), value = static_cast<float>(sources.size() + 1)](float* out) {
      std::fill_n(out, size, value);
    };
    sources.push_back({.name = name, .shape = shape, .fill = fill});
  }
  safetensors::write(path, sources, {});
}

template <class Backbone>
void check_backbone(std::size_t count, const Tensors& samples) {
  const Tensors tensors = tensors_of<Classifier<Backbone, 7>>();
  CHECK(tensors.size() == count);
  CHECK(tensors == tensors_of<FrozenClassifier<Backbone, 7>>());
  for (const auto& [name, shape] : samples) CHECK(tensors.at(name) == shape);
}

}  // namespace

TEST_CASE("the backbones have torchvision's keys and shapes") {
  check_backbone<ResNet18Backbone>(
      122, {{"conv1.weight", {64, 3, 7, 7}}, {"layer2.0.downsample.1.running_var", {128}}, {"fc.weight", {7, 512}}});
  check_backbone<ResNet50Backbone>(
      320, {{"layer1.0.downsample.0.weight", {256, 64, 1, 1}}, {"layer3.5.conv3.weight", {1024, 256, 1, 1}}});
  check_backbone<InceptionV3Backbone>(566, {{"Mixed_6c.branch7x7_2.conv.weight", {160, 160, 1, 7}},
                                            {"Mixed_7c.branch3x3dbl_3b.conv.weight", {384, 384, 3, 1}}});
  check_backbone<R3d18Backbone>(122, {{"stem.0.weight", {64, 3, 3, 7, 7}}, {"layer4.1.conv2.1.bias", {512}}});
  check_backbone<R2Plus1d18Backbone>(
      224, {{"stem.3.weight", {64, 45, 3, 1, 1}}, {"layer2.0.conv2.0.0.weight", {230, 128, 1, 3, 3}}});
}

TEST_CASE("loading part of a file") {
  const test::ScratchFolder folder;
  const auto path = folder / "weights.safetensors";
  using Net = Network<Input<2>, Named<"layer1", Dense<2, NoBias>>, Named<"layer10", Dense<2, NoBias>>,
                      Named<"fc", Dense<3, NoBias>>>;
  Net net;
  const auto firsts = [](const Net& of) {
    return std::array{of.variable("layer1.weight")[0], of.variable("layer10.weight")[0], of.variable("fc.weight")[0]};
  };
  const auto before = firsts(net);
  write_file(path,
             {{"layer1.weight", {2, 2}}, {"layer10.weight", {2, 2}}, {"fc.weight", {1000, 2}}, {"fc.bias", {1000}}});

  SUBCASE("can keep a new head") {
    net.load(path, {.skip = {"fc"}});
    CHECK(firsts(net) == std::array{1.0F, 2.0F, before[2]});
  }
  SUBCASE("takes names whole") {
    net.load(path, {.only = {"layer1"}});
    CHECK(firsts(net) == std::array{1.0F, before[1], before[2]});
  }
  SUBCASE("renames each tensor once, by the first rule that fits") {
    net.load(path, {.rename = {{"layer1", "layer10"}, {"layer10.weight", "layer1.weight"}, {"", "old"}},
                    .skip = {"fc", "old"}});
    CHECK(firsts(net) == std::array{2.0F, 1.0F, before[2]});
  }
  SUBCASE("drops a prefix, and ignores an auxiliary head") {
    write_file(path, {{"module.layer1.weight", {2, 2}},
                      {"module.layer10.weight", {2, 2}},
                      {"module.fc.weight", {3, 2}},
                      {"module.AuxLogits.fc.bias", {3}}});
    net.load(path, {.rename = {{"module", ""}}});
    CHECK(firsts(net) == std::array{1.0F, 2.0F, 3.0F});
  }
  SUBCASE("lists every difference and changes nothing") {
    write_file(path, {{"layer1.weight", {2, 2}}, {"a.weight", {5, 2}}, {"b.weight", {3, 2}}, {"\x1b[2J", {1}}});
    const std::string message =
        path.string() +
        " does not fit the network:\n  a.weight and b.weight would both become fc.weight"
        "\n  layer10.weight (2x2) is missing"
        "\n  fc.weight (the file's a.weight) is 5x2 in the file but 3x2 in the network"
        "\n  \\x1b[2J is not in the network\n  nothing in the file or the network is named layer";
    CHECK_THROWS_WITH_AS(net.load(path, {.rename = {{"a", "fc"}, {"b", "fc"}}, .skip = {"layer"}}), message.c_str(),
                         Error);
    CHECK(firsts(net) == before);
  }
  SUBCASE("says what a file of another kind is") {
    std::ofstream(path, std::ios::binary) << "PK\x03\x04" << std::string(100, 'x');
    CHECK_THROWS_WITH_AS(net.load(path), doctest::Contains("convert it to safetensors"), Error);
  }
}

TEST_CASE("a file need not count a batch norm's batches") {
  const test::ScratchFolder folder;
  write_file(folder / "old", {{"0.weight", {2}}, {"0.bias", {2}}, {"0.running_mean", {2}}, {"0.running_var", {2}}});
  Network<Input<2>, BatchNorm> net;
  net.load(folder / "old");
  CHECK(net.variable("0.running_var")[1] == 4);
}

TEST_CASE("a frozen classifier trains its head alone, and then all but its batch norms can learn") {
  FrozenClassifier<TinyBackbone, 3> net;
  const auto variables = net.model().weights->variables();
  Tensor<float, Dynamic, 2, 8, 8, 3> clips(4);
  test::fill_normal(clips, Random(1));
  Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 0.1}};
  CHECK(trainer.step(clips, Tensor<int, Dynamic>(4)) > 0);
  Classifier<TinyBackbone, 3> whole;
  for (const auto& variable : variables) {
    CHECK((net.variable(variable.name) != whole.variable(variable.name)) == variable.name.starts_with("fc."));
  }
  const test::ScratchFolder folder;
  net.save(folder / "head");
  whole.load(folder / "head");
  CHECK(test::relative_error(whole(clips), net(clips)) < 1e-4);

  WithFrozenNorms<Classifier<TinyBackbone, 3>> thawed(net, {});
  Trainer tuner{thawed, SoftmaxCrossEntropy{}, SGD{.learning_rate = 0.1}};
  CHECK(test::relative_error(tuner.predict(clips), net(clips)) < 1e-4);
  CHECK(tuner.step(clips, Tensor<int, Dynamic>(4)) > 0);
  thawed.save(folder / "all");
  whole.load(folder / "all");
  for (const auto& variable : variables) {
    const bool is_norm = variable.name.starts_with("block.bn") || variable.name.starts_with("block.downsample.1");
    CHECK((net.variable(variable.name) == whole.variable(variable.name)) == is_norm);
  }
}

TEST_CASE("write resnet18.safetensors for tests/examples/run-pretrained" * doctest::skip()) {
  ResNet18<>{}.save("resnet18.safetensors");
}
