// Trains a new head on a frozen, pretrained backbone to classify videos, and then perhaps the whole network.
#include "lockstep/models/frozen_norms.hpp"
#include "lockstep/optim/layerwise_decay.hpp"
#include "lockstep/train/clip_trainer.hpp"
#include "support/failure.hpp"
#include "support/run.hpp"
#include "support/tuning.hpp"
#include "support/video_data.hpp"

using namespace lockstep;

/// Returns the last stage's result.
FitResult train(example::Flags flags, const example::Tuning& tuning) {
  const example::Backbone backbone = tuning.backbone();
  const example::Stages& stages = tuning.temporal ? backbone.temporal : backbone.plain;
  const LayerNames head = tuning.temporal ? LayerNames{backbone.head, "temporal"} : LayerNames{backbone.head};
  const Videos videos = example::open_data(
      flags, {.fps = backbone.fps, .short_side = backbone.short_side, .normalisation = backbone.normalisation});
  example::say(videos.summary(backbone.clip[0]));

  const NetworkOptions options{.classes = videos.class_count(), .seed = flags.seed};
  const Model frozen = stages.frozen.model(options);
  load_weights(tuning.weights, *frozen.weights, {.skip = head});
  const auto trainer_of = [&](const Model& model, const auto& optimizer) {
    return ClipTrainer(model, backbone.clip,
                       [&](const Model& own) { return flags.learner(own, SoftmaxCrossEntropy{}, optimizer); });
  };

  // The last stage's run is the one in --out. Only the first process has that folder.
  const auto out = flags.out = flags.out_folder("finetune");
  FitOptions fit{.batch = 8, .out = tuning.unfrozen_epochs > 0 ? out / "head" : out, .test_windows = 3};
  example::check_recipe(fit.out, flags);
  {
    // Without augmentation the backbone sees each clip once, and further epochs cost next to nothing.
    const bool augments = flags.flip || tuning.random_crops || flags.original();
    Videos centred = videos;
    centred.options.crop = Crop::centre;
    const FixedClips fixed{centred, tuning.windows};
    fit.epochs = augments ? 3 : 20;
    const double rate = augments && !tuning.temporal ? 1e-2 : 1e-3;
    ClipTrainer trainer = trainer_of(frozen, Adam{.learning_rate = flags.learning_rate.value_or(rate)});
    FitResult result = augments ? example::fit(trainer, videos, flags, "finetune", fit)
                                : example::fit(trainer, fixed, flags, "finetune", fit);
    if (result.stopped || tuning.unfrozen_epochs == 0) return result;
  }

  const Model whole = stages.unfrozen.model(options);
  copy_weights(*frozen.weights, *whole.weights);
  const double rate = tuning.unfrozen_rate.value_or(flags.original() ? 1e-5 : 5e-5);
  const auto decayed = with_layerwise_decay(AdamW{.learning_rate = rate, .weight_decay = 0.05},
                                            whole.weights->variables(), {.factor = tuning.layer_decay, .head = head});
  ClipTrainer trainer = flags.original() ? trainer_of(whole, Adam{.learning_rate = rate}) : trainer_of(whole, decayed);
  flags.epochs = tuning.unfrozen_epochs;
  fit.out = out;
  fit.warm_up = flags.original() ? 0 : 0.1;
  return example::fit(trainer, videos, flags, "finetune", fit);
}

int main(int argc, char** argv) try {
  CLI::App app("Fine-tunes a pretrained network to classify videos. --epochs and --learning-rate are the head's.");
  example::Flags flags(app);
  example::Tuning tuning(app);
  CLI11_PARSE(app, argc, argv);
  return example::exit_status(train(flags, tuning).stopped);
} catch (const std::exception& error) {
  return example::fail("finetune", error);
}
