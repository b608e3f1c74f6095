// Times one reference model's training step on any device.
#pragma once

#include <algorithm>
#include <chrono>

#include "lockstep/models/models.hpp"
#include "lockstep/train/trainer.hpp"

namespace bench {
using namespace lockstep;

struct StepTiming {
  Index batch = 0;
  Index parameters = 0;
  double seconds = 0;
  Index peak_bytes = 0;
  float loss = 0;
};

/// Calls `visit(std::type_identity<Net>, CPU batch, GPU batch)`.
auto with_model(const std::string& name, auto visit) {
  if (name == "c3d") return visit(std::type_identity<models::C3d<>>{}, 4, 32);
  if (name == "c3d-small") return visit(std::type_identity<models::C3dSmall<>>{}, 16, 32);
  if (name == "conv-lstm") return visit(std::type_identity<models::ConvLstm<9, 20>>{}, 8, 32);
  if (name == "unet") return visit(std::type_identity<models::UNet<>>{}, 4, 8);
  if (name == "cifar10") return visit(std::type_identity<models::Cifar10<>>{}, 128, 128);
  throw Error("there is no model {}: the reference models are c3d, c3d-small, conv-lstm, unet and cifar10", name);
}

/// The same for the published models too. They compile more slowly, so only the timing programs take them.
auto with_any_model(const std::string& name, auto visit) {
  if (name == "x3d-s") return visit(std::type_identity<models::X3dS<>>{}, 4, 32);
  if (name == "slowfast-r50") return visit(std::type_identity<models::SlowFastR50<>>{}, 1, 16);
  if (name == "mvit-v2-s") return visit(std::type_identity<models::MViTv2S<>>{}, 1, 16);
  if (name == "videomae-small") return visit(std::type_identity<models::VideoMaeSmall<>>{}, 1, 16);
  if (name == "vit-small") return visit(std::type_identity<models::ViTSmall<>>{}, 8, 128);
  if (name == "dinov2-small") return visit(std::type_identity<models::DinoV2Small<>>{}, 8, 128);
  if (name == "convnext-tiny") return visit(std::type_identity<models::ConvNeXtTiny<>>{}, 8, 128);
  if (name == "mobilenetv3") return visit(std::type_identity<models::MobileNetV3Small<>>{}, 32, 256);
  if (name == "tsm-resnet50") return visit(std::type_identity<models::TsmResNet50<>>{}, 1, 16);
  if (name == "unet3d") return visit(std::type_identity<models::UNet3d<2, 3>>{}, 1, 4);
  return with_model(name, visit);
}

/// Seeded samples and labels for a network with one input.
template <class Net>
struct RandomBatch {
  template <class T, class Source>
  using Batch = typename detail::BatchOf<T, ShapeOf<Source>>::type;
  struct Sample {
    static constexpr Dims dims = graph::census_of<typename Net::Root>.inputs[0];
  };
  struct Rows {
    static constexpr Dims dims = target_dims<SoftmaxCrossEntropy>(Net::Output::dims);
  };

  Batch<float, Sample> samples;
  Batch<int, Rows> labels;

  explicit RandomBatch(Index batch) : samples(batch), labels(batch) {
    // As in real pictures, there is detail at every scale. Deep in a network, plain noise looks the same everywhere,
    // and then rounding decides the max-pools.
    const Random coarse(1), middle(2), fine(3), classes(4);
    constexpr Index width = Sample::dims[Sample::dims.rank() - 2], height = Sample::dims[Sample::dims.rank() - 3];
    for (Index i = 0; i < samples.size(); ++i) {
      const Index x = i / 3 % width, y = i / (3 * width) % height, frame = i / (3 * width * height);
      const auto cell = [&](Index size) { return ((frame / 2 * height + y / size) * width + x / size) * 3 + i % 3; };
      samples[i] = static_cast<float>(3 * coarse.uniform(cell(24)) + 2 * middle.uniform(cell(6)) + fine.uniform(i) - 3);
    }
    for (Index i = 0; i < labels.size(); ++i)
      labels[i] = static_cast<int>(classes.below(i, Net::Output::dims.channels()));
  }
};

/// The median time of a whole step, from the call until its loss can be read.
template <class Net>
StepTiming time_steps(Trainer<Net>& trainer, const auto& samples, const auto& labels, int warm_up, int steps) {
  StepTiming timing{.batch = labels.dims()[0], .parameters = Net::parameter_count};
  std::vector<double> times;
  for (int step = -warm_up; step < steps; ++step) {
    const auto start = std::chrono::steady_clock::now();
    timing.loss = trainer.step(samples, labels);
    if (step >= 0) times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  timing.seconds = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  return timing;
}

inline constexpr Adam optimizer{.learning_rate = 1e-4};

StepTiming time_on_gpu(const std::string& model, int steps);

}  // namespace bench
