// Trains graphs in which the order of calls is the compiler's choice, and saves them in the working folder.
#include "support/research_models.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {
/// GCC evaluates the operands of these sums from the right, and Clang from the left.
struct Unordered {
  static constexpr auto forward(auto x) {
    const auto drop = [](auto y) { return layer<Dropout<0.3>>(y); };
    return drop(layer<"b", Dense<3>>(x)) * drop(layer<"a", Dense<3>>(x * x)) + drop(layer<"a", Dense<3>>(x)) +
           drop(x) * drop(x) + layer<"c", Sequential<Dense<3>, BatchNorm>>(x) * layer<"a", Dense<3>>(-x);
  }
};

template <class Net>
void train(const std::string& name, const auto& loss, const auto& batch, const auto& targets) {
  Net net{{.seed = 7}};
  net.save(name + ".first.safetensors");
  Trainer trainer{net, loss, Adam{}};
  for (int step = 0; step < 3; ++step) trainer.step(batch, targets);
  net.save(name + ".safetensors");
  trainer.save_checkpoint(name + ".checkpoint");
}
}  // namespace

int main() try {
  Tensor<float, Dynamic, 4, 6, 6, 3> a(4), b(4);
  for (Index i = 0; i < a.size(); ++i) {
    a[i] = static_cast<float>(Random(1).below(i, 100)) / 64;
    b[i] = static_cast<float>(Random(2).below(i, 100)) / 64;
  }
  const Tensor<int, Dynamic> labels(4);
  const Tensor<float, Dynamic, 4> boxes(4);
  train<ExcitedNet>("excited", SoftmaxCrossEntropy{}, a, labels);
  train<LateralNet>("lateral", SoftmaxCrossEntropy{}, a, labels);
  train<TwoHeadNet>("two_heads", two_losses(), a, std::tie(labels, boxes));
  train<SiameseNet>("siamese", ContrastiveLoss{}, std::tie(a, b), std::tuple{});
  train<Network<Input<4, 6, 6, 3>, Dense<3>, Unordered, GlobalAvgPool>>("unordered", SoftmaxCrossEntropy{}, a, labels);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
