// A finished run's network, and how its outputs for a clip become a probability for each class.
#pragma once

#include "lockstep/infer/clip_settings.hpp"
#include "lockstep/infer/clip_window.hpp"
#include "lockstep/infer/network_type.hpp"
#include "lockstep/infer/probabilities.hpp"
#include "lockstep/loss/losses.hpp"
#include "lockstep/run/run_description.hpp"
#include "lockstep/runtime/network.hpp"

namespace lockstep::detail {

class ClipClassifier {
 public:
  /// Takes the first of `Nets`, and then of `others`, that computes what the run's network did. The very type that was
  /// trained goes before all others, since a run of format 1 has nothing else to tell options by.
  template <class... Nets, class Device, class Others = std::array<NetworkType, 0>>
  static ClipClassifier open(const std::filesystem::path& folder, const Device& device, const Others& others = {}) {
    const RunDescription run = read_run(folder);
    if (!run.settings.contains("frames")) throw Error("{} is not a run on clips of video", folder.string());
    if (!exists(folder / "model.safetensors"))
      throw Error("{} has no model.safetensors: its run has not finished", folder.string());
    ClipClassifier classifier(run);
    using Makers = KernelMakers<typename Device::Backend>;
    std::vector<NetworkType> types{NetworkType{graph::build<typename Nets::Root>, typeid(Nets).name()}...};
    const std::array<Makers (*)(), sizeof...(Nets)> makers{Makers::template of<typename Nets::Root>...};
    types.insert(types.end(), others.begin(), others.end());
    const std::size_t chosen = classifier.choose(run, types, folder);
    const Model model = types[chosen].model({.classes = classifier.classes()});
    load_weights(folder / "model.safetensors", *model.weights, {});
    Makers kernels = chosen < makers.size() ? makers[chosen]() : Makers{};
    // Only a program that has `others` and no prebuilt library pays for compiling every kernel.
    if constexpr (!is_prebuilt<typename Device::Backend> && !std::same_as<Others, std::array<NetworkType, 0>>) {
      if (chosen >= makers.size()) kernels = Makers::built_in();
    }
    classifier.network_ = make_predictions(device, model, kernels);
    return classifier;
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

  /// The number of the first type that fits.
  std::size_t choose(const RunDescription& run, std::span<const NetworkType> types,
                     const std::filesystem::path& folder) const {
    constexpr int most_lines = 6;
    const bool has_exact_type =
        std::ranges::any_of(types, [&](const NetworkType& type) { return run.has_type(type.name); });
    std::string differences;
    int refused = 0;
    for (std::size_t k = 0; k < types.size(); ++k) {
      if (has_exact_type && !run.has_type(types[k].name)) continue;
      const std::string other = difference(run, types[k]);
      if (other.empty()) return k;
      if (refused++ < most_lines) differences += "\n  " + other;
    }
    if (refused > most_lines) differences += fmt::format("\n  and {} more networks differ", refused - most_lines);
    throw Error("{} holds another network than this program was built for:{}", folder.string(), differences);
  }

  std::string difference(const RunDescription& run, const NetworkType& type) const {
    if (classes() == 0) return "the run names no classes";
    const graph::Graph graph = type.build({.classes = classes()});
    const auto first = std::ranges::find_if(graph.nodes, [](const graph::Node& node) { return node.as<ops::Input>(); });
    if (const Dims& declared = first->output.shape; !declared.agrees_with(input())) {
      return fmt::format("the run's clips are {}, and this network takes {}", to_string(input()), to_string(declared));
    }
    std::string other = run.difference(graph, type.name);
    if (!other.empty() || graph.output().shape.channels() == classes()) return other;
    return fmt::format("the run names {} classes, and this network scores {}", classes(),
                       graph.output().shape.channels());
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
