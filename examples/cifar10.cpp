// Trains the classic convolutional network on CIFAR-10 or CIFAR-100, and prints its accuracy on the test images.
#include "lockstep/train/image_task.hpp"
#include "support/failure.hpp"
#include "support/run.hpp"
#include "support/shapes.hpp"

using namespace lockstep;

/// Both recipes crop. The classic one also flips, changes the lighting, and standardises each image.
ImageOptions preparation(const example::Flags& flags) {
  if (!flags.original()) return {.short_side = 32, .limit = flags.limit, .flip = flags.flip};
  return {.short_side = 32,
          .limit = flags.limit,
          .flip = true,
          .brightness = 63.0 / 255,
          .contrast = 0.8,
          .normalisation = {.per_frame = true}};
}

/// The two hidden dense layers decay. The moving average of the weights is what is scored and saved.
auto original_optimizers(double rate) {
  return Optimizers{SGD{.learning_rate = rate}}
      .on({"9", "11"}, SGD{.learning_rate = rate, .l2 = 0.004})
      .average(0.9999);
}

template <class Net>
FitResult train(const example::Flags& flags, const Images& images, const auto& optimizer) {
  Net net{{.classes = images.class_count(), .seed = flags.seed}};
  auto trainer = flags.trainer(net, SoftmaxCrossEntropy{}, optimizer);
  const Index batch = flags.batch.value_or(flags.original() ? 128 * flags.all_replicas() : 128);
  if (flags.original()) {
    trainer.set_schedule(StaircaseDecay{.factor = 0.1, .steps = 350 * ceil_div(std::ssize(images.train), batch)});
  }
  ImageTask task(images, net);
  return example::fit(trainer, task, flags, "cifar10", {.epochs = 15, .batch = batch});
}

int main(int argc, char** argv) try {
  CLI::App app("Trains a convolutional network on the binary files of CIFAR-10 or CIFAR-100.");
  example::Flags flags(app);
  bool coarse = false;
  app.add_flag("--coarse", coarse, "CIFAR-100's 20 coarse classes")->needs("DATA");
  CLI11_PARSE(app, argc, argv);

  if (flags.split != 1) throw Error("CIFAR has one split only");
  if (flags.skip_unreadable) throw Error("--skip-unreadable does not apply: a CIFAR file is read whole or not at all");
  const Images images =
      flags.data.empty() ? example::shapes::images(preparation(flags))
                         : open_cifar(flags.data, preparation(flags), coarse ? CifarLabels::coarse : CifarLabels::fine);
  example::say(images.summary());

  const double rate = flags.learning_rate.value_or(flags.original() ? 0.1 : 1e-3);
  const FitResult result = flags.original()
                               ? train<models::Cifar10Original<Dynamic>>(flags, images, original_optimizers(rate))
                               : train<models::Cifar10<Dynamic>>(flags, images, Adam{.learning_rate = rate});
  return example::exit_status(result.stopped);
} catch (const std::exception& error) {
  return example::fail("cifar10", error);
}
