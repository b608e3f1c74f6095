// Runs a pretrained architecture on given samples, for peers/check_pretrained.py to compare with PyTorch.
// FOLDER holds batch.safetensors, and gets result.safetensors and the weights again, as saved.safetensors.
#include "lockstep/io/safetensors.hpp"
#include "lockstep/lockstep.hpp"

using namespace lockstep;

template <class Net, int... Extents>
void run(const std::filesystem::path& weights, const std::filesystem::path& folder) {
  Net net;
  net.load(weights);
  safetensors::Reader file(folder / "batch.safetensors");
  const std::vector<float> samples = file.read("samples");
  const auto logits =
      net(TensorView<const float, Dynamic, Extents...>(samples.data(), file.entries().at("samples").shape));
  safetensors::write(
      folder / "result.safetensors",
      {{.name = "logits", .shape = logits.dims(), .fill = [&](float* out) { std::ranges::copy(logits, out); }}}, {});
  net.save(folder / "saved.safetensors");
}

int main(int argc, char** argv) try {
  const std::map<std::string_view, decltype(&run<models::ResNet18<>, 224, 224, 3>)> models{
      {"resnet18", run<models::ResNet18<>, 224, 224, 3>},
      {"resnet50", run<models::ResNet50<>, 224, 224, 3>},
      {"inception_v3", run<models::InceptionV3<>, 299, 299, 3>},
      {"r3d_18", run<models::R3d18<>, 16, 112, 112, 3>},
      {"r2plus1d_18", run<models::R2Plus1d18<>, 16, 112, 112, 3>}};
  if (argc != 4 || !models.contains(argv[1])) throw Error("usage: pretrained_outputs MODEL WEIGHTS FOLDER");
  models.at(argv[1])(argv[2], argv[3]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "pretrained_outputs: %s\n", error.what());
  return 1;
}
