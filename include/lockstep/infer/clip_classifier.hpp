// A finished run's network, and how its outputs for a clip become a probability for each class.
#pragma once

#include "lockstep/infer/clip_settings.hpp"
#include "lockstep/infer/clip_window.hpp"
#include "lockstep/infer/probabilities.hpp"
#include "lockstep/loss/losses.hpp"
#include "lockstep/run/run_description.hpp"
#include "lockstep/runtime/network.hpp"

namespace lockstep::detail {

class ClipClassifier {
 public:
  /// Takes the first of `Nets` that computes what the run's network did. The very type that was trained goes before
  /// all others, since a run of format 1 has nothing else to tell options by.
  template <class... Nets, class Device>
  static ClipClassifier open(const std::filesystem::path& folder, const Device& device) {
    const RunDescription run = read_run(folder);
    if (!run.settings.contains("frames")) throw Error("{} is not a run on clips of video", folder.string());
    if (!exists(folder / "model.safetensors"))
      throw Error("{} has no model.safetensors: its run has not finished", folder.string());
    ClipClassifier classifier(run);
    const bool has_exact_type = (run.has_type(typeid(Nets).name()) || ...);
    std::string differences;
    const auto loads = [&]<class Net>(std::type_identity<Net> /*net*/) {
      if (has_exact_type && !run.has_type(typeid(Net).name())) return false;
      const std::string other = classifier.template difference<Net>(run);
      if (other.empty()) classifier.template load<Net>(folder, device);
      differences += "\n  " + other;
      return other.empty();
    };
    if ((loads(std::type_identity<Nets>{}) || ...)) return classifier;
    throw Error("{} holds another network than this program was built for:{}", folder.string(), differences);
  }

  const ClipSettings& clip() const { return clip_; }

  /// Runs the network on crops that cover the frames. Where one class holds at a time, it gives their mean. Where
  /// several can, a class holds if any crop shows it, so it gives each class's largest probability.
  std::vector<double> classify(const ClipWindow& window) {
    const std::vector<Framing> crops = window.covering_crops();
    std::vector<double> result(clip_.class_names.size());
    for (const Framing& crop : crops) {
      const std::vector<double> own = classify(window.crop(crop), window.samples().size());
      for (std::size_t k = 0; k < own.size(); ++k) {
        result[k] =
            is_multi_label_ ? std::max(result[k], own[k]) : result[k] + own[k] / static_cast<double>(crops.size());
      }
    }
    return result;
  }

 private:
  explicit ClipClassifier(const RunDescription& run)
      : clip_(ClipSettings::read(run.settings)),
        is_multi_label_(run.loss_is_per_element && run.loss != MeanSquaredError::name),
        to_probabilities_(run.loss == MeanSquaredError::name                        ? unchanged
                          : is_multi_label_ || run.loss == BinaryCrossEntropy::name ? sigmoids
                                                                                    : probabilities) {}

  /// Squared errors train the outputs themselves towards the targets.
  static std::vector<double> unchanged(std::span<const float> outputs, std::string_view sample) {
    check_finite(outputs, sample);
    return {outputs.begin(), outputs.end()};
  }

  Dims input() const { return {clip_.frames, clip_.size.height, clip_.size.width, 3}; }
  Index classes() const { return std::ssize(clip_.class_names); }

  template <class Net>
  std::string difference(const RunDescription& run) const {
    using Root = typename Net::Root;
    if (const Dims declared = graph::census_of<Root>.inputs[0]; !declared.agrees_with(input())) {
      return fmt::format("the run's clips are {}, and this network takes {}", to_string(input()), to_string(declared));
    }
    if (classes() == 0) return "the run names no classes";
    const graph::Graph graph = graph::build<Root>({.classes = classes()});
    std::string other = run.difference(graph, typeid(Net).name());
    if (!other.empty() || graph.output().shape.channels() == classes()) return other;
    return fmt::format("the run names {} classes, and this network scores {}", classes(),
                       graph.output().shape.channels());
  }

  template <class Net, class Device>
  void load(const std::filesystem::path& folder, const Device& device) {
    Net net{{.classes = classes()}};
    net.load(folder / "model.safetensors");
    network_ = make_predictions(device, net.model(),
                                KernelMakers<typename Device::Backend>::template of<typename Net::Root>());
  }

  /// One crop. If the network scores each frame, the scores of the frames that are not padding are averaged.
  std::vector<double> classify(const std::vector<std::uint8_t>& pixels, std::size_t real_frames) {
    const std::vector<Affine> affines = clip_affines(pixels, clip_.size, clip_.options.normalisation);
    Inputs inputs;
    inputs.add(pixels.data(), input().with_front(1), affines);
    std::vector<float> outputs(to_size(network_->output_dims(inputs, {}).size()));
    network_->predict(inputs, {}, outputs.data());

    std::vector<double> mean(to_size(classes()));
    const std::size_t rows = std::min(outputs.size() / mean.size(), real_frames);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::vector<double> own =
          to_probabilities_(std::span(outputs).subspan(row * mean.size(), mean.size()), "a window");
      for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += own[k] / static_cast<double>(rows);
    }
    return mean;
  }

  ClipSettings clip_;
  bool is_multi_label_;
  std::vector<double> (*to_probabilities_)(std::span<const float>, std::string_view);
  std::unique_ptr<Predictions> network_;
};

}  // namespace lockstep::detail
