// Trains C3D, or its small relative, to classify videos, and prints its accuracy on held-out ones.
#include "support/failure.hpp"
#include "support/run.hpp"
#include "support/video_data.hpp"

using namespace lockstep;

/// The classic set-up samples sparsely, does not augment, and standardises each frame.
VideoOptions preparation(bool small, bool original) {
  if (!original) return {.fps = 12.5, .short_side = small ? 64 : 128};
  return {.fps = 4, .short_side = small ? 56 : 112, .crop = Crop::centre, .normalisation = {.per_frame = true}};
}

template <class Net>
FitResult train(const example::Flags& flags, bool small) {
  const bool original = flags.original();
  const Videos videos = example::open_data(flags, preparation(small, original));
  const Index frames = original ? 10 : 16;
  example::say(videos.summary(frames));

  Net net{{.classes = videos.class_count(),
           .seed = flags.seed,
           .initializer = original ? Initializer::truncated_normal(0.1) : Initializer{}}};
  const double rate = flags.learning_rate.value_or(small || original ? 1e-3 : 1e-4);
  auto trainer = flags.trainer(net, SoftmaxCrossEntropy{}, Adam{.learning_rate = rate, .l2 = original ? 1e-4 : 0});
  if (original) trainer.set_schedule(StaircaseDecay{.factor = 0.7, .steps = 1000});

  return example::fit(trainer, videos, flags, "c3d",
                      {.epochs = 20, .batch = original ? 32 * flags.all_replicas() : 16, .frames = frames});
}

int main(int argc, char** argv) try {
  CLI::App app("Trains C3D to classify videos.");
  example::Flags flags(app);
  bool small = false;
  app.add_flag("--small", small, "Four narrow layers on 56x56 crops, in place of 78 million parameters");
  CLI11_PARSE(app, argc, argv);

  const FitResult result = small              ? train<models::C3dSmall<Dynamic, Dynamic>>(flags, small)
                           : flags.original() ? train<models::C3d<Dynamic, 10>>(flags, small)
                                              : train<models::C3d<Dynamic>>(flags, small);
  return example::exit_status(result.stopped);
} catch (const std::exception& error) {
  return example::fail("c3d", error);
}
