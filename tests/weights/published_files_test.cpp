// Loading files whose keys or shapes are another package's. Small networks stand in for the published models.
#include <doctest/doctest.h>

#include "lockstep/io/safetensors.hpp"
#include "lockstep/lockstep.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using doctest::Contains;

namespace {

using Tensors = std::vector<std::pair<std::string, Dims>>;
using Values = std::vector<float>;

struct File {
  test::ScratchFolder folder;
  std::filesystem::path path = folder / "model.safetensors";

  /// Every value of the first tensor is 1, of the second 2, and so on.
  void write(const Tensors& tensors, const std::string& prefix = "", const safetensors::Metadata& metadata = {}) const {
    std::vector<safetensors::Source> sources;
    for (const auto& [name, shape] : tensors) {
      const auto fill = [size = shape.size(), value = static_cast<float>(sources.size() + 1)](float* out) {
        std::fill_n(out, size, value);
      };
      sources.push_back({.name = prefix + name, .shape = shape, .fill = fill});
    }
    safetensors::write(path, sources, metadata);
  }
};

/// It has some of the keys of timm's ViT.
struct Transformer {
  static constexpr auto forward(auto x) {
    auto tokens = x + parameter<"cls_token", 2>(x) + parameter<"pos_embed", 3, 2>(x);
    auto mixed = layer<"blocks.0.attn.proj", Dense<2, NoBias>>(layer<"blocks.0.attn.qkv", Dense<6>>(tokens));
    return layer<"blocks.0.mlp.fc2", Dense<2, NoBias>>(mixed * parameter<"blocks.0.ls1.gamma", 2>(x));
  }
};
using Vit = Network<Input<3, 2>, Named<"/", Transformer>, Named<"head", Dense<1, NoBias>>>;

/// `root` goes before all but the classifier. The query, key and value are tensors 1 to 3, and their biases 4 to 6.
Tensors transformers_vit(const std::string& root, bool has_old_keys) {
  const std::string block = root + (has_old_keys ? "encoder.layer.0." : "layers.0.");
  Tensors tensors;
  for (const auto& [end, shape] : Tensors{{".weight", {2, 2}}, {".bias", {2}}}) {
    for (const std::string_view role : {"query", "key", "value"}) {
      tensors.emplace_back(has_old_keys ? fmt::format("{}attention.attention.{}{}", block, role, end)
                                        : fmt::format("{}attention.{}_proj{}", block, role[0], end),
                           shape);
    }
  }
  tensors.insert(tensors.end(),
                 {{block + (has_old_keys ? "attention.output.dense.weight" : "attention.o_proj.weight"), {2, 6}},
                  {block + (has_old_keys ? "output.dense.weight" : "mlp.fc2.weight"), {2, 2}},
                  {block + "layer_scale1.lambda1", {2}},
                  {root + "embeddings.cls_token", {1, 1, 2}},
                  {root + "embeddings.position_embeddings", {1, 3, 2}},
                  {root + "embeddings.mask_token", {1, 2}},
                  {root + "pooler.dense.weight", {2, 2}},
                  {"classifier.weight", {1, 2}}});
  return tensors;
}

using Pair = Network<Input<2>, Named<"body", Dense<2, NoBias>>, Named<"fc", Dense<3, NoBias>>>;
const Tensors pair{{"body.weight", {2, 2}}, {"fc.weight", {3, 2}}};

}  // namespace

TEST_CASE_FIXTURE(File, "transformers' ViT loads with the hub's keys and with the present ones") {
  for (const bool has_old_keys : {true, false}) {
    for (const char* prefix : {"", "model.", "module._orig_mod."}) {
      write(transformers_vit("vit.", has_old_keys), prefix);
      Vit net;
      net.load(path);
      CHECK(net.variable("blocks.0.attn.qkv.weight") == Values{1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3});
      CHECK(net.variable("blocks.0.attn.qkv.bias") == Values{4, 4, 5, 5, 6, 6});
      for (float value = 7; const char* name : {"blocks.0.attn.proj.weight", "blocks.0.mlp.fc2.weight",
                                                "blocks.0.ls1.gamma", "cls_token", "pos_embed"})
        CHECK(net.variable(name).back() == value++);
      CHECK(net.variable("head.weight")[0] == 14);
    }
  }
}

TEST_CASE_FIXTURE(File, "a converted file goes under another name, and the options see the new names") {
  Network<Input<3, 2>, Named<"frames", Transformer>, Named<"fc", Dense<1, NoBias>>> net;
  write(transformers_vit("vit.", true), "model.");
  SUBCASE("as a whole") { net.load(path, {.rename = {{"", "frames"}}, .only = {"frames"}, .skip = {"frames.head"}}); }
  SUBCASE("by the file's names") { net.load(path, {.rename = {{"model.vit", "frames"}, {"model.classifier", "fc"}}}); }
  SUBCASE("by converted names") { net.load(path, {.rename = {{"head", "fc"}, {"", "frames"}}}); }
  CHECK(net.variable("frames.blocks.0.attn.qkv.bias") == Values{4, 4, 5, 5, 6, 6});
}

TEST_CASE_FIXTURE(File, "a file without a classifier, or with an odd query, key or value, is refused") {
  Tensors tensors = transformers_vit("", true);
  Vit net;
  const auto check_refused = [&](const char* cause) {
    write(tensors);
    CHECK_THROWS_WITH_AS(net.load(path), Contains(cause), Error);
  };
  tensors.pop_back();
  check_refused("head.weight (1x2) is missing");
  net.load(path, {.skip = {"head"}});
  CHECK(net.variable("cls_token")[0] == 10);
  tensors[1].second = {1, 2};
  check_refused("is 3x2 in the file but 6x2 in the network");
  tensors[1].first = "blocks.0.attn.qkv.weight";
  check_refused("would both become blocks.0.attn.qkv.weight");
  tensors.erase(tensors.begin() + 1);
  check_refused("lacks its query, key or value");
}

TEST_CASE_FIXTURE(File, "transformers' ResNet and the hub's VideoMAE load") {
  Network<Input<2>, Named<"conv1", Dense<2, NoBias>>, Named<"layer2.0.conv3", Dense<2, NoBias>>,
          Named<"layer2.0.downsample.0", Dense<2, NoBias>>, Named<"fc", Dense<1, NoBias>>>
      resnet;
  write({{"resnet.embedder.embedder.convolution.weight", {2, 2}},
         {"resnet.encoder.stages.1.layers.0.layer.2.convolution.weight", {2, 2}},
         {"resnet.encoder.stages.1.layers.0.shortcut.convolution.weight", {2, 2}},
         {"classifier.1.weight", {1, 2}}});
  resnet.load(path);
  CHECK(resnet.variable("layer2.0.conv3.weight")[0] == 2);
  CHECK(resnet.variable("layer2.0.downsample.0.weight")[0] == 3);

  Network<Input<2>, Named<"videomae.attention.attention.query", Dense<2>>,
          Named<"videomae.attention.attention.value", Dense<2>>>
      videomae;
  write({{"q_bias", {2}}, {"v_bias", {2}}, {"query.weight", {2, 2}}, {"value.weight", {2, 2}}},
        "model.videomae.attention.attention.");
  videomae.load(path);
  CHECK(videomae.variable("videomae.attention.attention.query.bias")[0] == 1);
  CHECK(videomae.variable("videomae.attention.attention.value.bias")[0] == 2);
}

TEST_CASE_FIXTURE(File, "a 1x1 convolution and a dense layer stand for each other, and nothing else does") {
  Network<Input<2, 2, 4>, Conv2d<1, 1, 4, NoBias>, Dense<4, NoBias>> net;
  write({{"0.weight", {4, 4}}, {"1.weight", {4, 4, 1, 1, 1}}});
  net.load(path);
  CHECK(net.variable("0.weight") == Values(16, 1));
  CHECK(net.variable("1.weight") == Values(16, 2));
  for (const Dims& shape : {Dims{1, 4, 4}, Dims{4, 1, 2, 2}, Dims{16}}) {
    write({{"0.weight", {4, 4}}, {"1.weight", shape}});
    CHECK_THROWS_WITH_AS(net.load(path), Contains("but 4x4 in the network"), Error);
  }
}

TEST_CASE_FIXTURE(File, "a prefix is found") {
  Pair net;
  SUBCASE("that all keys share") { write(pair, "student._orig_mod."); }
  SUBCASE("on the backbone alone") { write({{"backbone.body.weight", {2, 2}}, {"fc.weight", {3, 2}}}, "module."); }
  net.load(path);
  CHECK(net.variable("body.weight")[0] == 1);
  CHECK(net.variable("fc.weight")[0] == 2);
}

TEST_CASE_FIXTURE(File, "a prefix is never guessed") {
  Pair net;
  write({{"model.body.weight", {2, 2}}, {"backbone.body.weight", {2, 2}}});
  CHECK_THROWS_WITH_AS(net.load(path, {.only = {"body"}}), Contains("they also fit without the prefix 'model'"), Error);
  net.load(path, {.rename = {{"backbone", ""}}, .only = {"body"}});
  CHECK(net.variable("body.weight")[0] == 2);

  write({{"inner.body.weight", {2, 2}}, {"other.weight", {2, 2}}});
  CHECK_THROWS_WITH_AS(net.load(path, {.only = {"body"}}), Contains("body.weight (2x2) is missing"), Error);
}

TEST_CASE_FIXTURE(File, "a checkpoint and a run's model must match exactly") {
  Pair net;
  write(pair, "module.", {{"lockstep_checkpoint", "2"}});
  CHECK_THROWS_WITH_AS(net.load(path), Contains("body.weight (2x2) is missing"), Error);
  write({{"body.weight", {2, 2, 1}}, {"fc.weight", {3, 2}}});
  std::ofstream(folder / "run.json") << R"({"lockstep_run": 2, "data": {}})";
  CHECK_THROWS_WITH_AS(net.load(path), Contains("is 2x2x1 in the file"), Error);
}

TEST_CASE_FIXTURE(File, "a file of another model gets a few lines that say what it is") {
  write(transformers_vit("vit.", true));
  std::string message;
  try {
    Pair{}.load(path);
  } catch (const Error& error) {
    message = error.what();
  }
  CHECK(message.find("it looks like transformers' DINOv2, 2 wide") != std::string::npos);
  CHECK(message.find("in all, 2 missing, 11 not in the network") != std::string::npos);
  CHECK(std::ranges::count(message, '\n') == 7);
}

TEST_CASE_FIXTURE(File, "the normalisation that was published beside a file is found") {
  write(pair);
  CHECK(!published_normalisation(path));
  std::ofstream(folder / "config.json") << R"({"pretrained_cfg": {"mean": [0.5, 0.5, 0.5], "std": [1, 2, 3]}})";
  CHECK(published_normalisation(path).value_or(PublishedNormalisation{}).normalisation.deviation[2] == 3);
  std::ofstream(folder / "preprocessor_config.json") << R"({"image_mean": [0, 0, 0], "image_std": [4, 5, 6]})";
  CHECK(published_normalisation(path).value_or(PublishedNormalisation{}).normalisation.deviation[2] == 6);
  copy_file(path, folder / "other.safetensors");
  CHECK(!published_normalisation(folder / "other.safetensors"));
  std::ofstream(folder / "preprocessor_config.json") << R"({"image_mean": [0, 0, 0]})";
  CHECK_THROWS_WITH_AS(published_normalisation(path), Contains("preprocessor_config.json is damaged"), Error);
}
