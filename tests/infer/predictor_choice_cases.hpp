// Which networks a predictor opens a run with, and what it makes of their outputs.
#pragma once

#include "infer/predictor_cases.hpp"
#include "train/task_cases.hpp"

namespace lockstep::test {

template <class Convolution, class Norm = BatchNorm, class Last = Dropout<0.1>>
using Variant = Network<Input<Dynamic, 12, 12, 3>, Convolution, Norm, ReLU, GlobalAvgPool, Last, Dense<Dynamic>>;

TEST_CASE_FIXTURE(Runs, "a predictor refuses a network whose options compute something else") {
  fit();
  const auto open = [&]<class Net>(std::type_identity<Net> /*net*/) {
    Predictor::open<Net>(options.out, {}, one_thread);
  };
  using Plain = Conv3d<3, 3, 3, 8>;
  CHECK_THROWS_WITH_AS(open(std::type_identity<Variant<Conv3d<3, 3, 3, 8, Dilation<1, 2, 2>>>>{}),
                       Contains("layer '0' has dilation 1x1x1 in the run, and 1x2x2 here"), Error);
  CHECK_THROWS_WITH_AS(open(std::type_identity<Variant<Conv3d<3, 3, 3, 8, Pad<0, 1, 1>>>>{}),
                       Contains("padding 1x1x1 in the run, and 0x1x1 here"), Error);
  CHECK_THROWS_WITH_AS(open(std::type_identity<Variant<Conv3d<3, 3, 3, 8, Stride<2, 1, 1>, Pad<1>>>>{}),
                       Contains("stride 1x1x1 in the run, and 2x1x1 here"), Error);
  CHECK_THROWS_WITH_AS(open(std::type_identity<Variant<Plain, BatchNormWith<Epsilon<1e-3>>>>{}),
                       Contains("layer '1' has epsilon 1e-05 in the run, and 0.001 here"), Error);

  // Static extents, another spelling of the padding, and options for training alone change nothing.
  using Same = Network<Input<4, 12, 12, 3>, Frozen<Conv3d<3, 3, 3, 8, Pad<1>, He>>, BatchNorm, ReLU, GlobalAvgPool,
                       Dropout<0.5>, Dense<2>>;
  CHECK_NOTHROW(open(std::type_identity<Same>{}));
}

template <int Factor, bool StatesSettings>
struct TimesOp {
  static constexpr std::string_view name = "Times";
  constexpr Dims declare(ops::Declaration& declaration) const { return declaration.inputs[0]; }
  constexpr auto output(const auto& c, Index i) const { return Factor * c.inputs[0][i]; }
  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const { return Factor * c.output_gradient[i]; }
  std::string settings() const
    requires StatesSettings
  {
    return std::to_string(Factor);
  }
};

TEST_CASE_TEMPLATE("an operation of the user's own is compared by its settings, or else by the network's type", States,
                   std::true_type, std::false_type) {
  Runs runs;
  using Twice = Variant<Conv3d<3, 3, 3, 8>, BatchNorm, Apply<TimesOp<2, States::value>>>;
  using Thrice = Variant<Conv3d<3, 3, 3, 8>, BatchNorm, Apply<TimesOp<3, States::value>>>;
  Twice net{{.classes = 2}};
  Trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread}.fit(runs.videos, runs.options);
  const RunDescription run = read_run(runs.options.out);
  CHECK(run.difference(net.model().graph(), net.model().type).empty());
  const Thrice other{{.classes = 2}};
  CHECK(run.difference(other.model().graph(), other.model().type).c_str() ==
        Contains(States::value ? "settings 2 in the run, and 3 here" : "the operation Times has no settings()"));
}

TEST_CASE("a multi-label run gives each class's sigmoid, in the crop that shows it best") {
  struct Tagged : BlankClips<float> {
    TaskDescription prepare(const TaskSetup& /*setup*/) override {
      return {"blank", ClipSettings{{"a", "b"}, {.stride = 1}, 4, {12, 12}}.stored(), 1};
    }
  } task;
  const ScratchFolder folder;
  Classifier net{{.classes = 2}};
  Trainer{net, MultiLabelCrossEntropy{}, SGD{}, one_thread}.fit(
      task, {.epochs = 1, .batch = 2, .out = folder / "run", .progress = nullptr});

  // The frames are three crops wide, and only the last third is white.
  constexpr PictureSize wide{36, 12};
  std::vector<std::uint8_t> rgb(4 * wide.bytes());
  for (Index i = 0; i < std::ssize(rgb); ++i) rgb.data()[i] = i / 3 % wide.width >= 24 ? 255 : 0;
  Tensor<std::uint8_t, Dynamic, 4, 12, 12, 3> black_and_white(2);
  std::fill(black_and_white.begin() + black_and_white.size() / 2, black_and_white.end(), 255);
  const auto logits = net(black_and_white);
  const Prediction prediction =
      Predictor::open<Classifier>(folder / "run", {}, one_thread).classify(MemoryVideo("wide", rgb, wide, 25));
  for (const ClassProbability& each : prediction.classes) {
    CHECK(each.probability ==
          doctest::Approx(1 / (1 + std::exp(-std::max(logits(0, each.label), logits(1, each.label))))));
  }
}

}  // namespace lockstep::test
