#include "support/layer_cases.hpp"

namespace lockstep::test {

std::vector<LayerCase> layer_cases() {
  std::vector<LayerCase> cases = operation_cases();
  const auto run = [&](const char* name, auto... layers) { cases.push_back(case_of(name, layers...)); };
  using Clip = Input<5, 7, 6, 3>;
  using Wide = Input<3, 6, 5, 16>;
  using Image = Input<9, 10, 5>;
  using Overlapping = MaxPool2d<3, 3, Stride<2>, Same>;

  run("Conv3d", Clip{}, Conv3d<3, 3, 3, 10>{});
  run("Conv3d, wide", Wide{}, Conv3d<3, 3, 3, 16, NoBias>{});
  run("Conv3d, strided", Clip{}, Conv3d<2, 3, 3, 8, Stride<1, 2, 2>, Same>{});
  run("Conv2d, dilated", Image{}, Conv2d<3, 2, 7, Dilation<2>, Pad<2, 1>>{});
  run("Conv2d, large stride", Input<22, 27, 3>{}, Conv2d<10, 10, 30, Stride<4>, Valid>{});
  run("Conv2d, pointwise", Image{}, Conv2d<1, 1, 2>{});
  run("Conv2d, groups", Input<6, 5, 12>{}, Conv2d<3, 3, 6, Groups<3>>{});
  run("Conv2d, depthwise", Input<6, 5, 16>{}, Conv2d<3, 3, 16, Groups<16>>{});
  run("Conv2d, narrow", Input<5, 12, 3>{}, Conv2d<3, 3, 16>{}, Conv2d<2, 4, 8>{}, Conv2d<3, 5, 32, Valid>{});
  run("Conv1d", Input<13, 4>{}, Conv1d<4, 9>{});
  run("Dense", Input<37>{}, Dense<19>{}, ReLU{}, Dense<8>{});
  run("Flatten", Image{}, Flatten{}, BatchNorm{}, Dense<3>{});
  run("ReLU", Clip{}, ReLU{});
  run("ELU", Wide{}, ELU{});
  run("Dropout", Wide{}, Dropout<0.4>{}, Conv3d<1, 1, 1, 3>{}, Dropout<0.1>{});
  run("BatchNorm", Clip{}, BatchNorm{});
  run("MaxPool3d", Clip{}, MaxPool3d<2, 2, 2>{});
  run("MaxPool2d, overlapping", Image{}, MaxPool2d<3, 3, Stride<2>, Pad<1>>{});
  run("MaxPool1d, with gaps", Input<13, 4>{}, MaxPool1d<2, Stride<3>, Valid>{});
  run("MaxPool2d, large", Image{}, Conv2d<1, 1, 5>{}, MaxPool2d<6, 7>{});
  run("AvgPool3d", Wide{}, AvgPool3d<2, 2, 2>{});
  run("AvgPool2d, padded", Image{}, AvgPool2d<3, 3, Stride<2>, Pad<1>>{}, AvgPool2d<3, 3, Stride<1>, Same>{});
  run("GlobalAvgPool", Wide{}, GlobalAvgPool{});
  run("Upsample", Wide{}, Upsample3d<2, 1, 3>{}, TimeDistributed<Upsample2d<2, 2>>{});
  run("LocalResponseNorm", Input<3, 4, 11>{}, LocalResponseNorm<5, 0.5>{}, LocalResponseNorm<4, 0.5, 0.6, 2.0>{});
  run("LocalResponseNorm, wide", Input<3, 32>{}, LocalResponseNorm<9, 0.5>{}, LocalResponseNorm<20, 0.5, 0.6>{});
  run("LSTM", Input<5, 3>{}, LSTM<4>{}, LSTM<6, LastState, Peepholes>{});
  run("LSTM, softsign", Input<5, 3>{}, LSTM<4, Softsign, Peepholes, OneBias>{});
  run("LSTM, several tiles", Input<3, 2, 5>{}, TimeDistributed<LSTM<43, Peepholes>>{});
  run("Embedding", Ids<5>{}, Embedding<7, 75>{});
  run("smooth activations", Image{}, Concat<Tanh, Sigmoid, SiLU, GELU>{});
  run("smooth activations, wide", Input<16, 3>{}, Concat<Tanh, Sigmoid, SiLU, GELU>{});
  run("GroupNorm", Input<9, 10, 6>{}, GroupNorm<2>{}, Conv2d<1, 1, 32>{}, GroupNorm<8, Epsilon<0.1>>{});
  run("LayerNorm", Image{}, LayerNorm{}, Conv2d<1, 1, 32>{}, LayerNorm{});
  run("ConvTranspose2d", Input<4, 3, 5>{}, ConvTranspose2d<3, 4, 3, Stride<2>, Pad<1>, OutputPad<1, 0>>{},
      ConvTranspose2d<2, 2, 16, Stride<2>>{});
  run("ConvTranspose3d", Input<2, 3, 2, 4>{},
      ConvTranspose3d<3, 2, 3, 16, Stride<2, 3, 1>, Dilation<1, 1, 2>, Same, NoBias>{});
  run("conv, ReLU, norm, pool", Clip{}, Conv3d<3, 3, 3, 16>{}, ReLU{}, BatchNormWith<NoScale>{}, MaxPool3d<2, 2, 2>{});
  run("conv, norm, ReLU, pool", Clip{}, Conv3d<3, 3, 3, 11>{}, BatchNorm{}, ReLU{}, MaxPool3d<1, 2, 2>{});
  run("conv, norm, ELU", Image{}, Conv2d<3, 3, 16>{}, BatchNorm{}, ELU{});
  run("conv, ReLU, overlapping pool", Image{}, Conv2d<5, 5, 30>{}, ReLU{}, Overlapping{});
  run("conv, norm, ReLU, overlapping pool", Image{}, Conv2d<3, 3, 16>{}, BatchNorm{}, ReLU{}, Overlapping{});
  run("Frozen", Image{}, Conv2d<3, 3, 4>{}, Frozen<Sequential<Conv2d<3, 3, 8>, BatchNorm, ReLU, Dropout<0.5>>>{});
  run("Residual", Image{}, Repeat<2, Residual<Sequential<Conv2d<3, 3, 5>, ELU>>>{}, Residual<Identity>{});
  run("Concat", Wide{}, Concat<Conv3d<1, 1, 1, 16>, Identity, Sequential<ELU, BatchNorm>>{});
  run("two inputs", Concat<Sequential<Image, GlobalAvgPool>, Sequential<Input<7>, Dense<3>>>{}, Dense<2>{});
  run("TimeDistributed", Clip{}, TimeDistributed<Sequential<Conv2d<3, 3, 4>, BatchNorm, Flatten, Dense<3>>>{});
  run("conv and hard-swish", Image{}, Conv2d<3, 3, 16>{}, HardSwish{});
  run("conv, norm and GELU", Image{}, Conv2d<1, 1, 7>{}, BatchNorm{}, GELU{});
  run("conv, leaky ReLU, norm and SiLU", Image{}, Conv2d<1, 1, 16>{}, LeakyReLU<>{}, BatchNorm{}, SiLU{});
  run("dense and tanh-GELU", Image{}, Dense<16>{}, TanhGELU{});
  run("StochasticDepth", Image{}, Residual<Sequential<Conv2d<3, 3, 5>, StochasticDepth<0.4>>>{});
  run("Branches", Image{}, Branches<Sequential<Conv2d<1, 1, 4>, ReLU>, Identity, GlobalAvgPool>{});
  run("Recompute", Image{},
      Repeat<2, Recompute<Residual<Sequential<Conv2d<3, 3, 5>, BatchNorm, ELU, Dropout<0.3>>>>>{});
  run("a user's layer", Image{}, Conv2d<1, 1, 6>{}, Swish{});
  return cases;
}

GradientCheck check_case(const Model& model) {
  return detail::check_gradients(model, case_kernels<ReferenceBackend>(), {});
}

static std::span<float> values_of(Weights& weights, const graph::Variable& variable) {
  return {weights.write() + variable.offset, static_cast<std::size_t>(variable.size())};
}

Comparison::Comparison(Model model, Index batch, Mode mode)
    : model_(std::move(model)), mode_(mode), samples_(model_.graph(), batch, Random(8)) {
  for (const graph::Variable& variable : model_.weights->variables()) {
    std::span values = values_of(*model_.weights, variable);
    if (variable.spec.role == ops::Role::bias || variable.name.ends_with("running_mean")) {
      fill_normal(values, Random(7).fork(variable.offset));
    }
  }
}

Comparison& Comparison::coarsen() {
  for (std::vector<float>& values : samples_.floats) {
    for (float& value : values) value = std::round(value);
  }
  for (const graph::Variable& variable : model_.weights->variables()) {
    if (variable.spec.role != ops::Role::weight) continue;
    for (float& value : values_of(*model_.weights, variable)) value = std::round(value * 32) / 32;
  }
  return *this;
}

void Comparison::check_results(const Results& actual, double tolerance) const {
  const Results expected = run(ReferenceDevice{});
  CHECK(relative_error(actual.training.output, expected.training.output) < tolerance);
  CHECK(relative_error(actual.inference, expected.inference) < tolerance);
  for (std::size_t k = 0; k < expected.training.inputs.size(); ++k) {
    CHECK(relative_error(actual.training.inputs[k], expected.training.inputs[k]) < tolerance);
  }
  const graph::FlatLayout& layout = model_.weights->layout();
  const auto region = [](const Results& of, Index begin, Index end) {
    return std::span(of.training.variables.data() + begin, of.training.variables.data() + end);
  };
  for (const auto& [begin, end] : {std::pair{Index{0}, layout.weights}, std::pair{layout.weights, layout.trained},
                                   std::pair{layout.trained, layout.changing}}) {
    CHECK(relative_error(region(actual, begin, end), region(expected, begin, end)) < tolerance);
  }
}

}  // namespace lockstep::test
