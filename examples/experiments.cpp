// Trains several networks with several seeds on one split, and prints a table. Edit the list in `main`.
#include "lockstep/models/c3d.hpp"
#include "support/failure.hpp"
#include "support/run.hpp"
#include "support/video_data.hpp"

using namespace lockstep;
using models::c3d::SmallStage;

template <class... Stages>
using Classifier = Network<Input<16, 56, 56, 3>, Stages..., GlobalAvgPool, Dense<Dynamic>>;
template <int Channels>
using FrameStage = Splice<Conv3d<1, 3, 3, Channels>, BatchNorm, ReLU, MaxPool3d<1, 2, 2>>;

/// Its parameters, and the FLOPs of its convolutions and dense layers on one clip.
std::pair<Index, double> cost_of(const graph::Graph& graph) {
  std::pair<Index, double> cost{};
  for (const graph::Variable& variable : graph.variables)
    cost.first += variable.spec.is_parameter() ? variable.size() : 0;
  for (const graph::Node& node : graph.nodes) {
    if (!node.as<ops::Convolution>()) continue;
    const Index products = node.output.sample_shape().positions() * graph.variable(node.variables[0]).size();
    cost.second += 2 * static_cast<double>(products);
  }
  return cost;
}

struct Experiments {
  const example::Flags& flags;
  const Videos& videos;
  int seeds;
  std::string table =
      "| Network | Accuracy | Deviation | Parameters | GFLOP a clip | Seconds a run |\n|---|---|---|---|---|---|";

  /// Each run has a folder of its own, so the same command skips those that have finished. False after a signal.
  template <class Net>
  bool run(std::string_view name) {
    double sum = 0, squares = 0, seconds = 0;
    std::pair<Index, double> cost;
    for (std::uint64_t seed = flags.seed; seed < flags.seed + static_cast<std::uint64_t>(seeds); ++seed) {
      Net net{{.classes = videos.class_count(), .seed = seed}};
      auto trainer =
          flags.trainer(net, SoftmaxCrossEntropy{}, Adam{.learning_rate = flags.learning_rate.value_or(1e-3)});
      const FitResult result =
          example::fit(trainer, videos, flags, name, {.out = flags.out / fmt::format("{}-{}", name, seed)});
      if (result.stopped) return false;
      sum += result.held_out.accuracy;
      squares += result.held_out.accuracy * result.held_out.accuracy;
      seconds += result.seconds;
      cost = cost_of(net.model().graph());
    }
    const double deviation = std::sqrt(std::max(squares - sum * sum / seeds, 0.0) / (seeds - 1));
    table += fmt::format("\n| {} | {:.3f} | {:.3f} | {} | {:.2f} | {:.1f} |", name, sum / seeds, deviation, cost.first,
                         cost.second / 1e9, seconds / seeds);
    return true;
  }
};

int main(int argc, char** argv) try {
  CLI::App app("Compares video classifiers over several seeds.");
  example::Flags flags(app);
  int seeds = 3;
  app.remove_option(app.get_option("--recipe"));
  app.add_option("--seeds", seeds, "How many, from --seed on")->check(CLI::Range(2, 1000));
  CLI11_PARSE(app, argc, argv);

  const Videos videos = example::open_data(flags, {.fps = 12.5, .short_side = 64});
  if (videos.held_out().empty()) throw Error("there are no held-out videos to compare the networks on");
  example::say(videos.summary(FitOptions{}.frames));
  flags.out = flags.out_folder("experiments");
  Experiments experiments{flags, videos, seeds};
  const bool finished = experiments.run<Classifier<FrameStage<16>, FrameStage<32>>>("frames") &&
                        experiments.run<Classifier<SmallStage<16, 1>, SmallStage<32>>>("shallow") &&
                        experiments.run<models::C3dSmall<Dynamic>>("c3d-small");
  if (finished) example::say(experiments.table);
  return example::exit_status(!finished);
} catch (const std::exception& error) {
  return example::fail("experiments", error);
}
