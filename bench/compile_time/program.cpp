// The program whose compilation bench/compile_time/run times: it loads, predicts, takes a step and saves.
#include <lockstep/lockstep.hpp>

using namespace lockstep;

#if defined(RESNET_50)
using Net = models::ResNet50<6>;
using Batch = Tensor<float, Dynamic, 224, 224, 3>;
#elif defined(INCEPTION_V3)
using Net = models::InceptionV3<6>;
using Batch = Tensor<float, Dynamic, 299, 299, 3>;
#elif defined(MODEL)
using Net = models::MODEL<6>;
struct Sample {
  static constexpr Dims dims = graph::census_of<Net::Root>.inputs[0];
};
using Batch = detail::BatchOf<float, ShapeOf<Sample>>::type;
#else
template <int Channels>
using Block = Sequential<Conv3d<3, 3, 3, Channels>, BatchNorm, ReLU, MaxPool3d<2, 2, 2>>;
using Net = Network<Input<16, 56, 56, 3>, Block<16>, Block<32>, GlobalAvgPool, Dense<6>>;
using Batch = Tensor<float, Dynamic, 16, 56, 56, 3>;
#endif

struct LabelExtents {
  static constexpr Dims dims = target_dims<SoftmaxCrossEntropy>(Net::Output::dims);
};

int main(int argc, char** argv) try {
  Net net;
  if (argc > 1) net.load(argv[1]);

  const Batch clips(2);
  const detail::BatchOf<int, ShapeOf<LabelExtents>>::type labels(2);
  const auto logits = net(clips);

  Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 0.1}};
  const float loss = trainer.step(clips, labels);
  net.save("trained.safetensors");
  return std::isfinite(loss + logits[0]) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
