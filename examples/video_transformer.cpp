// Trains a small video transformer from scratch, and prints its accuracy on held-out videos.
#include "support/failure.hpp"
#include "support/run.hpp"
#include "support/video_data.hpp"

using namespace lockstep;

int main(int argc, char** argv) try {
  CLI::App app("Trains a small transformer to classify videos.");
  example::Flags flags(app);
  CLI11_PARSE(app, argc, argv);

  constexpr Index frames = 16;
  const Videos videos = example::open_data(flags, {.fps = 12.5, .short_side = 64});
  example::say(videos.summary(frames));

  models::VideoTransformerSmall<Dynamic, Dynamic> net{{.classes = videos.class_count(), .seed = flags.seed}};
  auto trainer = flags.trainer(net, SoftmaxCrossEntropy{}, Adam{.learning_rate = flags.learning_rate.value_or(1e-3)});
  const FitResult result =
      example::fit(trainer, videos, flags, "video_transformer", {.epochs = 60, .batch = 8, .frames = frames});
  return example::exit_status(result.stopped);
} catch (const std::exception& error) {
  return example::fail("video_transformer", error);
}
