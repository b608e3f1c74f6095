// Trains a U-Net to give every pixel a class, and draws what it finds in new images and videos.
#include "lockstep/train/image_task.hpp"
#include "support/failure.hpp"
#include "support/overlays.hpp"
#include "support/run.hpp"
#include "support/shapes.hpp"

using namespace lockstep;
namespace fs = std::filesystem;
using Net = models::UNet<Dynamic>;

/// Returns the run's folder, unless the run was stopped.
template <class Loss>
std::optional<fs::path> train(const example::Flags& flags, const Images& images, const Loss& loss) {
  Net net{{.classes = images.class_count(), .seed = flags.seed}};
  const double rate = flags.learning_rate.value_or(flags.original() ? 0.01 : 1e-3);
  auto trainer = flags.trainer(net, loss, Adam{.learning_rate = rate});
  if (flags.original()) trainer.set_schedule(ConstantRate{});

  ImageTask task(images, net);
  const FitOptions options{.epochs = 15, .batch = flags.original() ? 8 : 4, .out = flags.out_folder("unet")};
  const FitResult result = example::fit(trainer, task, flags, "unet", options);
  if (result.stopped) return std::nullopt;
  if (result.held_out.samples > 0) example::say(fmt::format("mean IoU {:.3f}", result.held_out.numbers.at("mean_iou")));
  return options.out;
}

void segment(const example::Flags& flags, const fs::path& run, const std::vector<fs::path>& files,
             const fs::path& out) {
  const ImageSettings settings = ImageSettings::read(read_run(run).settings);
  Net net{{.classes = std::ssize(settings.class_names)}};
  net.load(run / "model.safetensors");
  auto trainer = flags.trainer(net, SoftmaxCrossEntropy{}, SGD{});  // for its device
  example::write_overlays(Segmenter::on(trainer, settings), files, out.empty() ? run / "overlays" : out);
}

int main(int argc, char** argv) try {
  CLI::App app("Trains a U-Net on lists of IMAGE MASK lines, and segments images and videos.");
  example::Flags flags(app);
  std::optional<int> ignored;
  std::optional<fs::path> run;
  std::vector<fs::path> files;
  fs::path overlays;
  bool balance = false;
  app.add_option("--ignore", ignored, "The mask value of pixels that have no class, besides 255")->needs("DATA");
  app.add_flag("--balance", balance, "Weigh rare classes up in the loss")->needs("DATA");
  auto* to_segment = app.add_option("--segment", files, "Then draw overlays of these")->check(CLI::ExistingPath);
  app.add_option("--model", run, "Segment with this finished run, and do not train")
      ->needs(to_segment)
      ->excludes("DATA", "--out", "--flip", "--skip-unreadable");
  app.add_option("--overlays", overlays, "Their folder; by default overlays/ in the run's")->needs(to_segment);
  CLI11_PARSE(app, argc, argv);

  if (flags.split != 1) throw Error("lists of masks have one split only");
  if (!files.empty() && Launcher{}.ranks > 1) throw Error("--segment takes one process: use --model after this run");
  if (!run) {
    const ImageOptions options{
        .limit = flags.limit, .flip = flags.flip || flags.original(), .skip_unreadable = flags.skip_unreadable};
    const Images images =
        flags.data.empty() ? example::shapes::masked_images(options) : open_masked_images(flags.data, options, ignored);
    example::say(images.summary());
    const auto weights = balance ? balancing_weights(images.class_sizes) : std::vector<float>{};
    run = flags.original() ? train(flags, images, BinaryCrossEntropy{.class_weights = weights})
                           : train(flags, images, SoftmaxCrossEntropy{.class_weights = weights});
  }
  if (run && !files.empty()) segment(flags, *run, files, overlays);
  return example::exit_status(!run);
} catch (const std::exception& error) {
  return example::fail("unet", error);
}
