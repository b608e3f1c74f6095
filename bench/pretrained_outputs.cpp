// Runs a published architecture on given samples of any size, for the checks in peers/ to compare with PyTorch.
// FOLDER holds batch.safetensors, and gets result.safetensors and the weights again, as saved.safetensors.
// If the batch has labels, one SGD step follows, whose weights go to after.safetensors.
#include "lockstep/io/safetensors.hpp"
#include "without_dropout.hpp"

using namespace bench;
using namespace models;

template <class Net>
void run(const std::filesystem::path& weights, const std::filesystem::path& folder) {
  Net net;
  net.load(weights);
  net.save(folder / "saved.safetensors");
  safetensors::Reader file(folder / "batch.safetensors");
  const std::vector<float> pixels = file.read("samples");
  using Samples = std::conditional_t<graph::census_of<typename Net::Root>.inputs[0].rank() == 3,
                                     TensorView<const float, Dynamic, Dynamic, Dynamic, 3>,
                                     TensorView<const float, Dynamic, Dynamic, Dynamic, Dynamic, 3>>;
  const Samples samples(pixels.data(), file.entries().at("samples").shape);
  const auto logits = net(samples);

  float loss = 0;
  if (file.entries().contains("labels")) {
    const std::vector<float> numbers = file.read("labels");
    Tensor<int, Dynamic> labels(std::ssize(numbers));
    std::ranges::transform(numbers, labels.begin(), [](float label) { return static_cast<int>(label); });
    loss = trainer_without_dropout(net).step(samples, labels);
    net.save(folder / "after.safetensors");
  }
  safetensors::write(
      folder / "result.safetensors",
      {{.name = "logits", .shape = logits.dims(), .fill = [&](float* out) { std::ranges::copy(logits, out); }},
       {.name = "loss", .fill = [&](float* out) { *out = loss; }}},
      {});
}

int main(int argc, char** argv) try {
  constexpr int any = Dynamic;
  const std::map<std::string_view, void (*)(const std::filesystem::path&, const std::filesystem::path&)> programs{
      {"resnet18", run<ResNet18<1000, any, any>>},
      {"resnet50", run<ResNet50<1000, any, any>>},
      {"inception_v3", run<InceptionV3<1000, any, any>>},
      {"r3d_18", run<R3d18<400, any, any, any>>},
      {"r2plus1d_18", run<R2Plus1d18<400, any, any, any>>},
      {"mobilenetv3", run<MobileNetV3Small<1000, any, any>>},
      {"convnext-tiny", run<ConvNeXtTiny<1000, any, any>>},
      {"vit-small", run<ViTSmall<1000, any, any>>},
      {"vit-base", run<ViTBase<1000, any, any>>},
      {"dinov2-small", run<DinoV2Small<1000, any, any>>},
      {"dinov2-small-features", run<Network<Input<any, any, 3>, DinoV2SmallBackbone>>},
      {"dinov2-base", run<DinoV2Base<1000, any, any>>},
      {"x3d-xs", run<X3dS<400, any, any, any>>},  // XS, S and M have the same layers
      {"x3d-s", run<X3dS<400, any, any, any>>},
      {"x3d-m", run<X3dS<400, any, any, any>>},
      {"x3d-l", run<X3dL<400, any, any, any>>},
      {"slowfast-r50", run<SlowFastR50<400, any, any, any>>},
      {"tsm-resnet50", run<TsmResNet50<400, any, any, any>>},
      {"videomae-small", run<VideoMaeSmall<400, any, any, any>>},
      {"videomae-base", run<VideoMaeBase<400, any, any, any>>},
      {"mvit-v2-s", run<MViTv2S<400, any, any, any>>}};
  if (argc != 4 || !programs.contains(argv[1])) throw Error("usage: pretrained_outputs MODEL WEIGHTS FOLDER");
  programs.at(argv[1])(argv[2], argv[3]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "pretrained_outputs: %s\n", error.what());
  return 1;
}
