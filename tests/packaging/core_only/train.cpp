// Trains a little, and returns the losses and then the network's outputs.
#include <lockstep/lockstep.hpp>

using namespace lockstep;

std::vector<float> TRAIN() {
  Network<Input<12, 12, 20>, Conv2d<3, 3, 20>, BatchNorm, ELU, GlobalAvgPool, Dense<3>> net;
  Tensor<float, Dynamic, 12, 12, 20> images(3);
  for (Index i = 0; i < images.size(); ++i) images[i] = static_cast<float>(Random(1).normal(i));
  Tensor<int, Dynamic> labels(3);
  labels[1] = 1;
  labels[2] = 2;

  Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{.learning_rate = 0.5}};
  std::vector<float> results(3);
  for (float& loss : results) loss = trainer.step(images, labels);
  for (const float logit : net(images)) results.push_back(logit);
  return results;
}
