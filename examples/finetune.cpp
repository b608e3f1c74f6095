// Trains a new head on a frozen, pretrained backbone to classify videos, and then perhaps the whole network.
#include "lockstep/models/classifier.hpp"
#include "lockstep/models/frozen_norms.hpp"
#include "support/failure.hpp"
#include "support/run.hpp"
#include "support/video_data.hpp"

using namespace lockstep;

struct Tuning {
  std::filesystem::path weights;
  Index unfrozen_epochs = 0;
  double unfrozen_rate = 1e-5;
  std::optional<Index> frames;
};

/// Returns the last stage's result.
template <class Backbone>
FitResult train(example::Flags flags, const Tuning& tuning) {
  // A backbone for clips gets them as it was trained on them. One for images gains little from near neighbours.
  constexpr bool clips = Backbone::sample.rank() == 4;
  const Videos videos = example::open_data(flags, {.fps = clips ? 15.0 : 2.0,
                                                   .short_side = models::classifier::side<Backbone> * 8 / 7,
                                                   .normalisation = Backbone::normalisation});
  const Index frames = tuning.frames.value_or(clips ? 16 : 4);
  example::say(videos.summary(frames));
  const NetworkOptions options{.classes = videos.class_count(), .seed = flags.seed};
  models::FrozenClassifier<Backbone> frozen{options};
  frozen.load(tuning.weights, {.rename = {{"module", ""}}, .skip = {"fc"}});

  // The last stage's run is the one in --out. Only the first process has that folder.
  const auto out = flags.out = flags.out_folder("finetune");
  FitOptions fit{.epochs = 3, .batch = 8, .out = out, .test_windows = 3, .frames = frames};
  {
    if (tuning.unfrozen_epochs > 0) fit.out = out / "head";
    auto trainer =
        flags.trainer(frozen, SoftmaxCrossEntropy{}, Adam{.learning_rate = flags.learning_rate.value_or(1e-2)});
    FitResult head = example::fit(trainer, videos, flags, "finetune", fit);
    if (head.stopped || tuning.unfrozen_epochs == 0) return head;
  }

  WithFrozenNorms<models::Classifier<Backbone>> net(frozen, options);
  auto trainer = flags.trainer(net, SoftmaxCrossEntropy{}, Adam{.learning_rate = tuning.unfrozen_rate});
  flags.epochs = tuning.unfrozen_epochs;
  fit.out = out;
  return example::fit(trainer, videos, flags, "finetune", fit);
}

int main(int argc, char** argv) try {
  CLI::App app("Fine-tunes a pretrained network to classify videos. --epochs and --learning-rate are the head's.");
  example::Flags flags(app);
  Tuning tuning;
  app.add_option("--weights", tuning.weights, "ResNet-18, ResNet-50, InceptionV3, R3D-18 or R(2+1)D-18, as safetensors")
      ->required();
  app.add_option("--unfreeze", tuning.unfrozen_epochs, "Then train all but the batch norms for so many epochs")
      ->check(CLI::Range(0, 1'000'000));
  app.add_option("--unfrozen-rate", tuning.unfrozen_rate, "The learning rate of those epochs")
      ->check(CLI::PositiveNumber);
  app.add_option("--frames", tuning.frames, "In a clip")->check(CLI::Range(1, 10'000));
  CLI11_PARSE(app, argc, argv);

  if (flags.original()) throw Error("there is no original recipe for this example");
  const FitResult result = models::with_backbone_of(
      tuning.weights, [&]<class Backbone>(std::type_identity<Backbone>) { return train<Backbone>(flags, tuning); });
  return example::exit_status(result.stopped);
} catch (const std::exception& error) {
  return example::fail("finetune", error);
}
