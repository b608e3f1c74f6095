// A network as JSON, and the reading of run.json.
#pragma once

#include "lockstep/core/digest.hpp"
#include "lockstep/io/json.hpp"
#include "lockstep/loss/losses.hpp"
#include "lockstep/run/layer_options.hpp"
#include "lockstep/run/run_description.hpp"
#include "lockstep/runtime/summary.hpp"

namespace lockstep {

namespace detail {
/// Format 1 has no layer options, no loss of its own, no list of samples and no digest of their contents.
inline constexpr int run_format = 2;

inline std::vector<int> input_numbers(const graph::Node& node) {
  std::vector<int> numbers(node.inputs.size());
  std::ranges::transform(node.inputs, numbers.begin(), &graph::Value::id);
  return numbers;
}

/// A `Dynamic` extent is -1, and options that cannot be known are null.
inline Json json_of(const graph::Graph& graph) {
  const auto extents = [](const Dims& dims) { return std::vector(dims.begin(), dims.end()); };
  Json layers = Json::array();
  for (const graph::Node& node : graph.nodes) {
    Json variables = Json::object();
    for (const int v : node.variables) variables[graph.variable(v).name] = extents(graph.variable(v).spec.shape);
    const std::optional<LayerOptions> options = inference_options(node);
    layers.push_back({{"name", node.name},
                      {"kind", node.kind},
                      {"inputs", input_numbers(node)},
                      {"output", extents(node.output.sample_shape())},
                      {"variables", variables},
                      {"options", options ? Json(*options) : Json()},
                      {"training_options", training_options(node)}});
  }
  return layers;
}

inline RunDescription::Layer read_layer(const Json& json, const std::filesystem::path& path) {
  RunDescription::Layer layer{json.at("name").get<std::string>(), json.at("kind").get<std::string>(), {}};
  for (const Json& extent : json.at("output")) {
    if (layer.output.rank() == Dims::max_rank || !extent.is_number_integer()) {
      throw Error("{} is damaged: a layer's output is not a shape", path.string());
    }
    layer.output.push_back(extent.get<Index>());
  }
  for (const Json& input : json.at("inputs")) {
    if (!input.is_number_integer()) throw Error("{} is damaged: a layer's input is not a layer", path.string());
    layer.inputs.push_back(input.get<int>());
  }
  if (const Json options = json.value("options", Json()); !options.is_null())
    layer.options = options.get<LayerOptions>();
  return layer;
}

/// `path` is for errors.
inline RunDescription description_of(const Json& json, const std::filesystem::path& path) {
  const Json& format = json.at("lockstep_run");
  if (format != 1 && format != run_format) {
    throw Error("{} has format {}, but this lockstep reads up to {}", path.string(), json_text(format), run_format);
  }
  RunDescription run{settings_of(json.at("data")), {}, format.get<int>()};
  for (const Json& layer : json.at("network")) run.layers.push_back(read_layer(layer, path));
  json.at("network_type").get_to(run.network_type);
  if (run.format == 1) {  // the description of the optimizer begins with the loss's name
    const auto recipe = json.at("training").at("optimizer").get<std::string>();
    run.loss = recipe.substr(0, recipe.find_first_of(",;"));
    run.loss_is_per_element = run.loss == MultiLabelCrossEntropy::name || run.loss == MeanSquaredError::name;
  } else {
    json.at("loss").at("name").get_to(run.loss);
    json.at("loss").at("per_element").get_to(run.loss_is_per_element);
  }
  return run;
}
}  // namespace detail

LOCKSTEP_COMPILED bool RunDescription::has_type(std::string_view type) const {
  return network_type == detail::Digest().add(type).hex();
}

LOCKSTEP_COMPILED std::string RunDescription::difference(const graph::Graph& graph, std::string_view type) const {
  if (layers.size() != graph.nodes.size()) {
    return fmt::format("the run has {} layers, and this network {}", layers.size(), graph.nodes.size());
  }
  for (std::size_t k = 0; k < layers.size(); ++k) {
    const Layer& layer = layers[k];
    const graph::Node& node = graph.nodes[k];
    const Dims output = node.output.sample_shape();
    if (layer.name != node.name || layer.kind != node.kind || !layer.output.agrees_with(output)) {
      return fmt::format("the run has layer '{}', a {} giving {}, where this network has '{}', a {} giving {}",
                         layer.name, layer.kind, to_string(layer.output), node.name, node.kind, to_string(output));
    }
    if (layer.inputs != detail::input_numbers(node)) return fmt::format("layer '{}' has other inputs", node.name);
    if (format == 1) continue;
    const std::optional<detail::LayerOptions> options = detail::inference_options(node);
    if (layer.options && options) {
      const std::string other = detail::option_difference(*layer.options, *options);
      if (!other.empty()) return fmt::format("layer '{}' has {}", node.name, other);
    } else if (!has_type(type)) {
      return fmt::format(
          "the options of layer '{}' cannot be compared, as the operation {} has no settings(): use "
          "exactly the type that was trained",
          node.name, layer.kind);
    }
  }
  return "";
}

LOCKSTEP_COMPILED RunDescription read_run(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "run.json";
  return detail::read_json(path, [&](const detail::Json& run) { return detail::description_of(run, path); });
}

}  // namespace lockstep
