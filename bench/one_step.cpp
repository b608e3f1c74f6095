// Takes one SGD step of a reference model from a weights file, for peers/check_step.py to compare with PyTorch's.
// FOLDER holds before.safetensors and batch.safetensors, and gets after.safetensors and result.safetensors.
#include "lockstep/io/safetensors.hpp"
#include "step_timing.hpp"
#include "without_dropout.hpp"

using namespace bench;

int main(int argc, char** argv) try {
  if (argc != 3) throw Error("usage: one_step MODEL FOLDER");
  const std::filesystem::path folder = argv[2];
  with_model(argv[1], [&]<class Net>(std::type_identity<Net>, Index /*cpu_batch*/, Index /*gpu_batch*/) {
    Net net;
    net.load(folder / "before.safetensors");
    safetensors::Reader file(folder / "batch.safetensors");
    const std::vector<float> samples = file.read("samples"), labels = file.read("labels");
    RandomBatch<Net> batch(file.entries().at("samples").shape[0]);
    if (std::ssize(samples) != batch.samples.size() || std::ssize(labels) != batch.labels.size()) {
      throw Error("{} does not fit {}", file.name(), argv[1]);
    }
    std::ranges::copy(samples, batch.samples.begin());
    std::ranges::transform(labels, batch.labels.begin(), [](float label) { return static_cast<int>(label); });

    const auto logits = net(batch.samples);
    const float loss = trainer_without_dropout(net).step(batch.samples, batch.labels);
    net.save(folder / "after.safetensors");
    safetensors::write(
        folder / "result.safetensors",
        {{.name = "logits", .shape = logits.dims(), .fill = [&](float* out) { std::ranges::copy(logits, out); }},
         {.name = "loss", .fill = [&](float* out) { *out = loss; }}},
        {});
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "one_step: %s\n", error.what());
  return 1;
}
