// Takes three steps with each of several small networks, losses and optimizers, for peers/check_parts.py to repeat
// in PyTorch. For each case, FOLDER gets NAME.before, NAME.after and NAME.data, all safetensors.
#include "lockstep/io/safetensors.hpp"
#include "lockstep/lockstep.hpp"

using namespace lockstep;

namespace {

constexpr Index batch = 4;

safetensors::Source source(const char* name, const Dims& shape, const auto& values) {
  return {name, shape, false, [&](float* out) {
            for (const auto value : values) *out++ = static_cast<float>(value);
          }};
}

/// Class numbers are 0 to 3, or 4 to be ignored.
template <class Net, class Loss>
void run(const std::string& stem, const Loss& loss, const auto& optimizer, const std::vector<Index>& lengths = {}) {
  Net net;
  net.save(stem + ".before");
  RandomInputs samples(net.model().graph(), batch, Random(1));
  if (!lengths.empty()) samples.inputs.set_lengths(lengths);
  const Dims shape = target_dims<Loss>(Net::Output::dims.with_front(batch));
  std::vector<typename Loss::Target> targets(static_cast<std::size_t>(shape.size()));
  for (Index i = 0; auto& target : targets) {
    using Target = typename Loss::Target;
    target = static_cast<Target>(Random(2).uniform(i++) * (std::integral<Target> ? 5 : 1));
  }

  detail::Session session{net.model(), make_learner(CpuDevice{}, net.model(), Recipe::of(loss, optimizer), {})};
  std::array<float, 3> losses{};
  StepRequest request{samples.inputs};
  request.add({targets.data(), shape});
  for (float& each : losses) each = session.step(request, WarmUp{.steps = 2});
  session.learner->hold_average(true);
  net.save(stem + ".after");

  const Dims input = samples.inputs.shapes[0].with_front(batch);
  safetensors::write(
      stem + ".data",
      {samples.ids[0].empty() ? source("input", input, samples.floats[0]) : source("input", input, samples.ids[0]),
       source("targets", shape, targets), source("lengths", {std::ssize(lengths)}, lengths),
       source("losses", {3}, losses)},
      {});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("usage: parts FOLDER");
  const std::string in = std::string(argv[1]) + '/';
  const std::vector<float> weights{1, 2, 0.5, 3};
  run<Network<Input<6, 5, 3>, Conv2d<3, 3, 16>, GroupNorm<4>, SiLU, Conv2d<3, 3, 6>, GroupNorm<2>, GELU, Flatten,
              LayerNorm, Dense<16>, LayerNorm, GELU, Tanh, Dense<4>>>(
      in + "norms", SoftmaxCrossEntropy{0.1, weights, 4},
      AdamW{.learning_rate = 0.01, .epsilon = 1e-3, .weight_decay = 0.5});
  run<Network<Input<4, 3, 5>, ConvTranspose2d<3, 4, 8, Stride<2>, Pad<1>, OutputPad<1, 0>>, Sigmoid,
              ConvTranspose2d<2, 2, 4, Stride<2>>>>(in + "transposed-2d", BinaryCrossEntropy{weights, 4},
                                                    Optimizers{SGD{1, 0.9}}.clip_norm(0.05));
  run<Network<Input<2, 3, 2, 4>, ConvTranspose3d<3, 2, 3, 5, Stride<2, 3, 1>, Dilation<1, 1, 2>, Valid>>>(
      in + "transposed-3d", MeanSquaredError{}, Optimizers{AdaGrad{0.1, 0.01}}.clip_values(0.01));
  run<Network<Ids<6>, Embedding<9, 5>, LSTM<10>, TimeDistributed<Dense<4>>>>(
      in + "words", SoftmaxCrossEntropy{.ignored = 4},
      Optimizers{SGD{.learning_rate = 0.5, .l2 = 0.1}}.on({"1"}, AdaGrad{0.1, 0.01}).average(0.9), {6, 2, 1, 4});
  run<Network<Input<6, 5>, LSTM<40, LastState>, Dense<4>>>(in + "last-state", MultiLabelCrossEntropy{}, SGD{1},
                                                           {6, 2, 1, 4});
} catch (const std::exception& error) {
  std::fprintf(stderr, "parts: %s\n", error.what());
  return 1;
}
