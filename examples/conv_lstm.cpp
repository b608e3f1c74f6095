// Trains a convolutional network and an LSTM to give every frame a class, and prints its accuracy on held-out frames.
#include "lockstep/train/frame_task.hpp"
#include "support/failure.hpp"
#include "support/run.hpp"
#include "support/shapes.hpp"
#include "support/video_data.hpp"

using namespace lockstep;

/// The classic set-up takes every frame, from 0 to 1, and does not augment.
VideoOptions preparation(const example::Flags& flags) {
  if (!flags.original()) return {.fps = 12.5};
  return {.stride = 1, .crop = Crop::centre, .normalisation = {.mean = {0, 0, 0}, .deviation = {1, 1, 1}}};
}

/// "frame.6" is the `Dense<50>`. The three rates keep their proportions.
auto original_optimizers(double rate) {
  return Optimizers{Adam{.learning_rate = rate, .l2 = 0.001}}
      .on({"frame.6"}, AdaGrad{.learning_rate = 10 * rate, .l2 = 0.001})
      .on({"lstm"}, AdaGrad{.learning_rate = 8 * rate, .l2 = 0.001})
      .clip_values(10, {"frame.6", "lstm", "output"});
}

template <class Net>
FitResult train(const example::Flags& flags, const Videos& videos, const auto& optimizer) {
  Net net{{.classes = videos.class_count(), .seed = flags.seed}};
  auto trainer = flags.trainer(net, SoftmaxCrossEntropy{}, optimizer);
  if (flags.original()) trainer.set_schedule(ConstantRate{});
  const FrameTaskOptions clips =
      flags.original() ? FrameTaskOptions{.frames = 100, .test_windows = 1} : FrameTaskOptions{};
  example::say(videos.summary(clips.frames));
  FrameTask task(videos, net, clips);
  return example::fit(trainer, task, flags, "conv_lstm", {.epochs = 15, .batch = 8});
}

int main(int argc, char** argv) try {
  CLI::App app("Trains a convolutional network and an LSTM to give every frame of a video a class.");
  example::Flags flags(app);
  CLI11_PARSE(app, argc, argv);

  const Videos videos = flags.data.empty() ? example::shapes::videos(flags.applied_to(preparation(flags)))
                                           : example::open_data(flags, preparation(flags));

  const double rate = flags.learning_rate.value_or(1e-3);
  const FitResult result = flags.original()
                               ? train<models::ConvLstmOriginal<Dynamic>>(flags, videos, original_optimizers(rate))
                               : train<models::ConvLstm<Dynamic>>(flags, videos, Adam{.learning_rate = rate});
  return example::exit_status(result.stopped);
} catch (const std::exception& error) {
  return example::fail("conv_lstm", error);
}
