// The reference shares its formulas with the kernels, so this compares both with numbers from PyTorch in float64.
// With LOCKSTEP_KNOWN_VALUES set to a folder, it writes there what bench/peers/known_values.py needs to make them.
#include <fstream>
#include <numeric>

#include "lockstep/io/json.hpp"
#include "support/layer_cases.hpp"
#include "support/pytorch_values.hpp"
#include "support/research_models.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {
/// Numbers without a pattern that any language can compute.
float wave(Index i, Index stream) {
  const auto t = static_cast<double>(i % 1009);
  return static_cast<float>(1.5 * std::sin(0.37 * t * t + 1.3 * static_cast<double>(i + stream)));
}

template <class T>
T waves(T tensor, Index stream) {
  for (Index i = 0; auto& value : tensor) value = wave(i++, stream);
  return tensor;
}

Tensor<int, Dynamic> labels_below(int classes, Index count) {
  Tensor<int, Dynamic> labels(count);
  for (int i = 0; i < count; ++i) labels[i] = i * i % 7 % classes;
  return labels;
}

void set_parameters(Weights& weights) {
  for (const graph::Variable& variable : weights.variables()) {
    if (!variable.spec.is_parameter()) continue;
    for (Index i = 0; i < variable.size(); ++i) weights.write()[variable.offset + i] = wave(i, variable.size()) / 5;
  }
}

/// Its length, and its cosine with `along`, which notices a wrong sign or order.
void check_vector(const auto& values, const auto& along, const double* known) {
  const auto dot = [](const auto& a, const auto& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  const double length = std::sqrt(dot(values, values));
  CHECK(std::abs(length - known[0]) <= 1e-5 * known[0]);
  if (length > 0) CHECK(std::abs(dot(values, along) / length / std::sqrt(dot(along, along)) - known[1]) < 1e-5);
}

void check_against_waves(const auto& values, Index stream, const double* known) {
  check_vector(values, waves(std::vector<double>(static_cast<std::size_t>(std::ssize(values))), stream), known);
}

/// `change` lies as the flat buffer does. Its cosine with the parameters is the same in any layout.
void check_parameters(const std::vector<double>& change, Weights& weights, const double* known) {
  std::vector<double> values, parameters;
  for (const graph::Variable& variable : weights.variables()) {
    for (Index i = variable.offset; variable.spec.is_parameter() && i < variable.offset + variable.size(); ++i) {
      values.push_back(change.data()[i]), parameters.push_back(weights.read()[i]);
    }
  }
  check_vector(values, parameters, known);
}

void write_for_pytorch(const std::string& name, Weights& weights, const std::vector<double>& output = {}) {
  const char* folder = std::getenv("LOCKSTEP_KNOWN_VALUES");
  if (!folder) return;
  save_weights(fmt::format("{}/{}.safetensors", folder, name), weights);
  std::ofstream(fmt::format("{}/{}.json", folder, name)) << detail::Json(output);
}

template <class Device, class B = typename Device::Backend>
void check_operation(const LayerCase& each, const Device& device) {
  const Model model = each.make();
  set_parameters(*model.weights);
  RandomInputs samples(model.graph(), 2, Random(0));
  for (int k = 0; k < samples.inputs.count; ++k) {
    std::ranges::copy(waves(samples.floats[k], k), samples.floats[k].begin());
    std::ranges::copy(labels_below(7, std::ssize(samples.ids[k])), samples.ids[k].begin());
  }
  Executor<B> executor(device, model, case_kernels<B>());
  const Derivatives got = differentiate(executor, samples.inputs, [](Index i) { return wave(i, 9); });
  std::vector<double> input_gradients;
  for (const std::vector<double>& input : got.inputs)
    input_gradients.insert(input_gradients.end(), input.begin(), input.end());
  const KnownValues known = pytorch_values(each.name);
  check_against_waves(got.output, 9, &known[0]);
  check_against_waves(input_gradients, 0, &known[2]);
  check_parameters(got.variables, *model.weights, &known[4]);
}

/// One step of SGD on 7 samples, alone and on three replicas.
template <class Net>
void check_step(const std::string& name, const auto& loss, const auto& batch, const auto& targets) {
  Net start;
  set_parameters(*start.model().weights);
  write_for_pytorch(name, *start.model().weights);
  for (const int replicas : {1, 3}) {
    INFO(name, " on ", replicas);
    Net net;
    Weights& weights = *net.model().weights;
    set_parameters(weights);
    auto trainer = replicas == 1 ? Trainer{net, loss, SGD{1}} : Parallel<ThreadAllReduce, 3>::wrap(net, loss, SGD{1});
    std::vector<double> output;
    const auto append = [&](const auto&... parts) { (output.insert(output.end(), parts.begin(), parts.end()), ...); };
    std::apply(append, std::apply(
                           [&](const auto&... x) {
                             if constexpr (detail::Batched<typename Net::OutputBatch>) {
                               return std::tuple{trainer.predict(x...)};
                             } else {
                               return trainer.predict(x...);
                             }
                           },
                           batch));
    const float value = trainer.step(batch, targets);
    write_for_pytorch(fmt::format("{}.{}", name, replicas), weights, output);
    std::vector<double> change(weights.read(), weights.read() + weights.layout().size);
    for (Index i = 0; double& each : change) each -= start.model().weights->read()[i++];
    const KnownValues known = pytorch_values(name);
    check_against_waves(output, 9, &known[0]);
    CHECK(value == doctest::Approx(known[2]).epsilon(1e-5));
    check_parameters(change, *start.model().weights, &known[4]);
  }
}
}  // namespace

TEST_CASE("every operation gives PyTorch's values and gradients") {
  for (const LayerCase& each : operation_cases()) {  // first, since a new case has no known values yet
    const Model model = each.make();
    set_parameters(*model.weights);
    write_for_pytorch(each.name, *model.weights);
  }
  for (const LayerCase& each : operation_cases()) {
    INFO(each.name);
    check_operation(each, CpuDevice{2});
    check_operation(each, ReferenceDevice{});
  }
}

TEST_CASE("graphs that are not trees take PyTorch's step") {
  const auto a = waves(Tensor<float, Dynamic, 4, 6, 6, 3>(7), 0), b = waves(a, 1);
  const auto labels = labels_below(3, 7);
  const auto boxes = waves(Tensor<float, Dynamic, 4>(7), 2);
  check_step<ExcitedNet>("squeeze_excite", SoftmaxCrossEntropy{}, std::tie(a), labels);
  check_step<LateralNet>("lateral", SoftmaxCrossEntropy{}, std::tie(a), labels);
  check_step<TwoHeadNet>("two_heads", two_losses(), std::tie(a), std::tie(labels, boxes));
  check_step<SiameseNet>("siamese", ContrastiveLoss{0.5}, std::tie(a, b), std::tuple{});
}

TEST_CASE("each loss takes PyTorch's step") {
  using Net = Network<Input<5, 4>, Dense<3>>;
  const auto x = waves(Tensor<float, Dynamic, 5, 4>(7), 0);
  Tensor<int, Dynamic, 5> labels(7);
  std::ranges::copy(labels_below(3, 35), labels.begin());
  labels[4] = -100;
  auto shares = waves(Tensor<float, Dynamic, 5, 3>(7), 2);
  for (float& share : shares) share = std::abs(share) / 2;
  check_step<Net>("dice", DiceLoss{}, std::tie(x), labels);
  check_step<Net>("focal", FocalLoss{.class_weights = {1, 2, 3}}, std::tie(x), labels);
  check_step<Net>("soft_labels", SoftLabelCrossEntropy{}, std::tie(x), shares);
  check_step<Net>("dice_and_entropy",
                  Losses{NamedLoss{"dice", DiceLoss{}, 2}, NamedLoss{"entropy", SoftmaxCrossEntropy{}}}, std::tie(x),
                  std::tie(labels, labels));
}
